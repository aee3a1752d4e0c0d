"""The test kit."""

import os
import sys

import pytest
from support import PATIENCE, SECRET, signed

import hookseal
from hookseal.testing import TestServer, make_event

STRIPE = {"provider": "stripe", "secrets": [SECRET]}

LIFETIME_SCRIPT = """
import gc, glob, os, sys, tempfile, hookseal, hookseal.testing

hookseal.testing.TestServer()
gc.collect()
if os.fork() == 0:
    sys.exit()
os.wait()
assert glob.glob(f"{tempfile.gettempdir()}/hookseal-test-*/data")
hookseal.Client(timeout=60).claim_event("n", "a")
"""


def test_an_earlier_client_follows_each_new_server(connect, server, namespace, monkeypatch):
    monkeypatch.setenv("HOOKSEAL_ADDRESS", server.address)
    monkeypatch.setenv("HOOKSEAL_REDIS", "not a URL, which the test server must not inherit")
    client, addressed = connect(), connect(server.address)
    assert not client.once(print, namespace, "a").duplicate
    for _ in range(2):
        with TestServer():
            assert not client.once(print, namespace, "a").duplicate
            assert addressed.once(print, namespace, "a").duplicate
    assert client.once(print, namespace, "a").duplicate


def test_a_server_that_cannot_start_says_why(monkeypatch, tmp_path):
    with pytest.raises(RuntimeError, match="no-such-provider"):
        TestServer(config={"endpoints": {"a": {"provider": "no-such-provider"}}})
    monkeypatch.setenv("HOOKSEAL_BIN", os.fspath(tmp_path / "missing"))
    with pytest.raises(RuntimeError, match="go install"):
        TestServer()


def test_a_server_that_is_never_stopped_lasts_until_its_owner_exits(program, tmp_path_factory):
    temporary = tmp_path_factory.mktemp("temporary")
    script = program(sys.executable, "-c", LIFETIME_SCRIPT, TMPDIR=str(temporary))
    assert script.process.wait(PATIENCE) == 0, script.output()
    assert not list(temporary.iterdir())
    with pytest.raises(ProcessLookupError):
        os.killpg(script.process.pid, 0)


def test_a_form_whose_url_is_signed(hookseal_server):
    twilio = {"provider": "twilio", "secrets": ["0" * 32], "url": "https://shop.example/sms"}
    delivery = hookseal_server.delivery(form={"MessageSid": "SM1", "Body": "é &"}, **twilio)
    seen = []
    hookseal_server.client.handle(seen.append, namespace="sms", **twilio, **vars(delivery))
    assert seen[0].form()["Body"] == "é &"


def test_draining_retries_at_once_and_reports_the_dead(hookseal_server):
    def fail_twice(event):
        if event.id == "hopeless" or event.attempt < 3:
            raise KeyError(event.id)

    def enqueue(event_id):
        delivery = signed(hookseal_server.client, event_id) | STRIPE | {"endpoint": ""}
        hookseal_server.client.enqueue(namespace="inbox", **delivery)

    enqueue("flaky")
    assert [event.attempt for event in hookseal_server.drain("inbox", fail_twice)] == [3]
    enqueue("hopeless")
    with pytest.raises(AssertionError, match="'hopeless' of 'inbox' is dead") as raised:
        hookseal_server.drain("inbox", fail_twice)
    assert isinstance(raised.value.__cause__, KeyError)


def test_draining_gives_up_on_an_event_that_it_cannot_get(hookseal_server, monkeypatch):
    monkeypatch.setattr("hookseal.testing._drain._MAX_IDLE", 0.1)
    client = hookseal_server.client
    client.enqueue(namespace="inbox", **signed(client) | STRIPE | {"endpoint": ""})
    assert client.pull("inbox", wait=20, lease=600).deliveries
    with pytest.raises(AssertionError, match="'inbox' is not empty"):
        hookseal_server.drain("inbox", pytest.fail)


def test_making_an_event():
    event = make_event("paid", {"a": 1}, envelope={"b": 2}, headers={"X-A": "b"}, attempt=2)
    assert isinstance(event, hookseal.Event)
    assert (event.type, event.json(), event.envelope()) == ("paid", {"a": 1}, {"b": 2})
    assert (event.headers["x-a"], event.attempt, event.lease_lost) == ("b", 2, False)
