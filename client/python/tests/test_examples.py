"""The examples under real web servers, with deliveries signed by openssl and sent by curl."""

import json
import os
import re
import signal
import socket
import subprocess
import sys

import pytest
from support import PACKAGE, PATIENCE, SECRET, reserve_port, until

EXAMPLES = PACKAGE / "examples"


def send(port, event_id, kind="demo.ok", secret=SECRET):
    script, url = PACKAGE.parent / "example/send.sh", f"http://127.0.0.1:{port}/webhooks"
    command = "sh", script, json.dumps({"id": event_id, "type": kind}), url
    env = os.environ | {"STRIPE_WEBHOOK_SECRET": secret}
    return int(subprocess.run(command, env=env, capture_output=True, timeout=PATIENCE).stdout)


def status_of(port, *parts):
    """Returns the status of the answer to a request that may be unfinished."""
    with socket.create_connection(("127.0.0.1", port), PATIENCE) as connection:
        connection.sendall(b"POST /webhooks HTTP/1.1\r\nHost: localhost\r\n" + b"".join(parts))
        return int(connection.recv(100).split()[1])


def check_limit(port):
    over = (32 << 20) + (1 << 16)
    assert status_of(port, b"Content-Length: %d\r\n\r\n" % over) == 413
    chunk = b"%x\r\n" % (2 * over), bytes(over + 2048)
    assert status_of(port, b"Transfer-Encoding: chunked\r\n\r\n", *chunk) == 413


@pytest.fixture
def gunicorn(program):
    def start(server, kind, app, workers=2, **env):
        port = reserve_port()
        flags = f"--preload --workers {workers} --worker-class {kind} --bind 127.0.0.1:{port}"
        command = sys.executable, "-m", "gunicorn", *flags.split(), "--no-control-socket", app
        env["PYTHONPATH"] = os.pathsep.join(
            map(str, [PACKAGE / "src", PACKAGE / "tests", EXAMPLES])
        )
        return port, program(*command, port=port, HOOKSEAL_ADDRESS=server.address, **env)

    return start


@pytest.mark.parametrize("kind", ["sync", "gevent"])
def test_receiver(gunicorn, own_server, background, kind):
    port, app = gunicorn(own_server(), kind, "receiver:app", LEASE_SECONDS="2")

    assert [send(port, "a"), send(port, "a")] == [200, 200]
    assert send(port, "forged", secret="whsec_YW5vdGhlclN0cmlwZVNlY3JldDAwMDAy") == 401
    assert [send(port, "b", "demo.fail"), send(port, "b", "demo.fail")] == [500, 200]
    check_limit(port)

    background(send, port, "c", "demo.hang")
    worker = until(lambda: re.search(r"'c', attempt 1, in process (\d+)", app.output()))
    assert send(port, "c", "demo.hang") == 503
    os.kill(int(worker[1]), signal.SIGKILL)
    until(lambda: send(port, "c", "demo.hang") == 200)

    handled = re.findall(r"handling '(\w+)', attempt (\d)", app.output())
    assert handled == [("a", "1"), ("b", "1"), ("b", "2"), ("c", "1"), ("c", "2")]


def test_gevent_serves_others_during_a_call_and_extends_leases(gunicorn, server):
    port, app = gunicorn(server, "gevent", "forked:greenlets", workers=1)
    assert status_of(port, b"\r\n") == 200, app.output()


@pytest.mark.parametrize("kind", ["sync", "gevent"])
@pytest.mark.parametrize(("name", "status"), [("used", 503), ("closed", 200)])
def test_a_client_that_was_used_before_the_fork(gunicorn, server, kind, name, status):
    port, app = gunicorn(server, kind, f"forked:{name}()", workers=1)
    assert send(port, f"{kind}-{name}") == status
    assert ("close() the client before it" in app.output()) == (name == "used")


def test_django_takes_a_chunked_body(gunicorn, server, direct):
    port, _ = gunicorn(server, "sync", "forked:django_app()", workers=1)
    body = b'{"id":"chunked"}'
    (signature,) = direct.sign(provider="stripe", secrets=[SECRET], body=body).headers.values()
    head = f"Stripe-Signature: {signature}\r\nTransfer-Encoding: chunked\r\n\r\n".encode()
    assert status_of(port, head, b"%x\r\n%b\r\n0\r\n\r\n" % (len(body), body)) == 200
    check_limit(port)


def test_inbox(program, own_server):
    server, port = own_server(), reserve_port()
    uvicorn = sys.executable, "-m", "uvicorn", "--app-dir", EXAMPLES, "--port", port, "inbox:app"
    program(*uvicorn, port=port, HOOKSEAL_ADDRESS=server.address)
    assert [send(port, "a"), send(port, "a"), send(port, "b", secret="wrong")] == [200, 200, 401]
    check_limit(port)

    worker = program(sys.executable, EXAMPLES / "inbox.py", HOOKSEAL_ADDRESS=server.address)
    until(worker.output)
    assert worker.stop() == 0
    assert worker.output() == "handling 'a' of type 'demo.ok', attempt 1\n"
