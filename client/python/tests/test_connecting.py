"""Settings, TLS, and what happens when a server or the network fails."""

import hashlib
import signal
import subprocess

import pytest
from support import CONFIG, PATIENCE, reserve_port, signed, until

import hookseal
from hookseal._settings import Settings
from hookseal.v1.claim_pb2 import CLAIM_STATUS_CLAIMED


@pytest.mark.parametrize(
    ("address", "targets", "tls"),
    [
        (None, ["127.0.0.1:50051"], False),
        (" localhost:1, [::1]:2,::1 ", ["localhost:1", "[::1]:2", "[::1]:50051"], False),
        (":7", ["127.0.0.1:7"], False),
        ("hookseal.test", ["hookseal.test:50051"], True),
        ("127.0.0.1:1,192.0.2.1:2", ["127.0.0.1:1", "192.0.2.1:2"], True),
        ("127.0.0.1.test:1", ["127.0.0.1.test:1"], True),
    ],
)
def test_tls_is_on_beyond_loopback(address, targets, tls):
    settings = Settings(address, {})
    assert settings.targets == [f"dns:///{target}" for target in targets]
    assert (settings.credentials() is not None) == tls
    assert Settings(address, {"plaintext": True}).credentials() is None


@pytest.mark.parametrize(
    ("name", "value", "message"),
    [
        ("ADDRESS", "http://localhost:1", "not host:port"),
        ("ADDRESS", '"localhost:1"', "not host:port"),
        ("ADDRESS", "localhost:99999", "not host:port"),
        ("ADDRESS", ",", "not host:port"),
        ("PLAINTEXT", "maybe", "true or false"),
        ("TOKEN", "Bearer hunter2", "give the token alone"),
        ("TLS_CA", "/no/such/file", "cannot load the TLS CA from /no/such/file"),
        ("TLS_CA", __file__, "cannot load the TLS CA"),
        ("CLIENT_CERT", __file__, "and its key"),
    ],
)
def test_a_bad_setting_is_named(monkeypatch, name, value, message):
    monkeypatch.setenv(f"HOOKSEAL_{name}", value)
    with pytest.raises(hookseal.Misconfigured, match=message) as raised:
        hookseal.Client()
    assert "hunter2" not in str(raised.value)


def test_token_and_mutual_tls(connect, own_server, tmp_path, monkeypatch):
    cert, key, config = tmp_path / "cert.pem", tmp_path / "key.pem", tmp_path / "hookseal.yaml"
    request = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=test -addext"
    names = "subjectAltName=IP:127.0.0.1"
    subprocess.run([*request.split(), names, "-out", cert, "-keyout", key], check=True)
    token = "a-token-that-is-long-enough-to-be-real"
    digest = hashlib.sha256(token.encode()).hexdigest()
    caller = f'{{tokens: ["sha256:{digest}"], allow: [claim], names: ["*"]}}'
    config.write_text(f"{CONFIG.read_text()}callers:\n  shop: {caller}\n")
    server = own_server(
        "--tls-cert", cert, "--tls-key", key, "--tls-client-ca", cert, config=config
    )

    with pytest.raises(hookseal.Unavailable):
        connect(server.address, timeout=0.5, tls_ca=cert, token=token).claim_event("n", "a")
    given = {"ADDRESS": server.address, "TOKEN": f"{token}\n", "TLS_CA": cert}
    for name, value in (given | {"CLIENT_CERT": cert, "CLIENT_KEY": key}).items():
        monkeypatch.setenv(f"HOOKSEAL_{name}", str(value))
    assert connect().claim_event("n", "a").status == CLAIM_STATUS_CLAIMED
    with pytest.raises(hookseal.Misconfigured, match="UNAUTHENTICATED"):
        connect(token="wrong").claim_event("n", "a")
    with pytest.raises(hookseal.Misconfigured, match="PERMISSION_DENIED"):
        connect().status()


@pytest.mark.parametrize("name", ["TLS_CA", "CLIENT_CERT", "CLIENT_KEY"])
@pytest.mark.parametrize(
    "text", ["-----BEGIN PRIVATE KEY----- hunter2", "LS0tLS1CRUdJTihunter2", "hunter2\nhunter2"]
)
def test_a_key_in_place_of_a_path_is_not_printed(monkeypatch, name, text):
    for variable, value in {"CLIENT_CERT": __file__, "CLIENT_KEY": __file__, name: text}.items():
        monkeypatch.setenv(f"HOOKSEAL_{variable}", value)
    with pytest.raises(hookseal.Misconfigured, match="path, and not its contents") as raised:
        hookseal.Client()
    assert "hunter2" not in str(raised.value)


def test_loopback_ignores_a_proxy(connect, server, monkeypatch):
    monkeypatch.setenv("grpc_proxy", f"http://127.0.0.1:{reserve_port()}")
    for name in "no_proxy", "no_grpc_proxy":
        monkeypatch.delenv(name, raising=False)
    assert connect(f"localhost:{server.port}").list_providers().providers


def test_no_server(connect):
    with pytest.raises(hookseal.Unavailable, match="cannot reach the server") as raised:
        connect(f"127.0.0.1:{reserve_port()}", timeout=1).claim_event("n", "a")
    assert type(raised.value) is hookseal.Unavailable


def test_a_closed_client_connects_again(client, namespace):
    client.claim_event(namespace, "a")
    client.close()
    assert client.claim_event(namespace, "b").status == CLAIM_STATUS_CLAIMED


def test_an_idle_connection_is_closed(connect, relay, namespace):
    client = connect(relay.address)
    client.claim_event(namespace, "a")
    relay.cut()
    assert client.claim_event(namespace, "b").status == CLAIM_STATUS_CLAIMED


def test_a_lost_reply_still_gives_the_claim(connect, relay, direct, namespace, background):
    client = connect(relay.address)
    client.claim_event(namespace, "first")
    relay.muted = True
    claim = background(client.claim_event, namespace, "a")
    until(lambda: not background(direct.get_event, namespace, "a").exception())
    relay.cut()
    assert (claim.result().status, claim.result().attempt) == (CLAIM_STATUS_CLAIMED, 1)


def test_a_lost_reply_to_forget_is_not_repeated(connect, relay, direct, namespace, monkeypatch):
    client, sent = connect(relay.address), []
    direct.claim_event(namespace, "a")
    runtime = (vars(client).get("client") or client._core)._caller.runtime
    attempt = runtime.attempt

    async def lose_the_reply(replica, method, request, deadline):
        response = await attempt(replica, method, request, deadline)
        if method.path.endswith("ForgetEvent"):
            sent.append(request)
            raise hookseal._errors.Transient("lost")
        return response

    monkeypatch.setattr(runtime, "attempt", lose_the_reply)
    with pytest.raises(hookseal.Unavailable, match="lost"):
        client.forget_event(namespace, "a")
    assert len(sent) == 1


def test_a_silent_server_meets_the_deadline(connect, relay, namespace):
    relay.muted = True
    with pytest.raises(hookseal.Unavailable, match="deadline"):
        connect(relay.address, timeout=0.3).claim_event(namespace, "a")


def test_a_restart_under_load_fails_no_call(connect, own_server, background):
    server = own_server()
    client, done, restarted = connect(server.address), [], []

    def claim(caller):
        while not restarted:
            done.append(client.claim_event("n", f"{caller}-{len(done)}").status)

    callers = [background(claim, caller) for caller in range(8)]
    until(lambda: len(done) > 50)
    server.program.stop()
    server.start()
    restarted.append(True)
    for caller in callers:
        caller.result(PATIENCE)
    assert set(done) == {CLAIM_STATUS_CLAIMED}


@pytest.mark.parametrize("fate", [signal.SIGTERM, signal.SIGKILL, signal.SIGSTOP])
def test_moving_on_from_a_replica(connect, own_server, fate):
    servers = own_server(), own_server()
    client = connect(",".join(server.address for server in servers), timeout=6)
    delivery = signed(client)
    client.enqueue(**delivery)
    (used,) = (s for s in servers if connect(s.address).status().namespaces)
    used.program.process.send_signal(fate)
    until(lambda: not client.enqueue(**delivery).receipts[0].duplicate)
