"""Leases, and handlers that end in odd ways."""

import gc
import threading
import weakref

import pytest
from support import SHARED, signed, until

import hookseal
from hookseal.v1 import claim_pb2

THREE = SHARED["deliveries"]["three events"]


def test_leases_are_extended_also_while_they_wait(client, direct, namespace):
    def expiry(event_id):
        return direct.get_event(namespace, event_id).event.due_at.ToMilliseconds()

    def handler(event):
        if event.id == "EV1":
            before = {event_id: expiry(event_id) for event_id in ("EV1", "EV3")}
            until(lambda: all(expiry(one) > at + 1500 for one, at in before.items()))
        event.check_lease()

    handled = client.handle(handler, namespace=namespace, lease=3, **THREE)
    assert [outcome.claim.attempt for outcome in handled.outcomes] == [1, 1, 1]


def test_a_quick_handler_costs_no_thread(direct, namespace):
    direct.once(print, namespace, "first")
    before, during = set(threading.enumerate()), []
    direct.once(lambda _: during.extend(threading.enumerate()), namespace, "second")
    assert set(during) <= before


def test_a_handler_is_told_that_the_server_took_its_lease(client, direct, namespace, monkeypatch):
    monkeypatch.setattr("os.urandom", bytes)

    def handler(event):
        direct.release_event(namespace, "a", bytes(16).hex())
        direct.claim_event(namespace, "a", lease=60, claim_token="the-successor")
        until(lambda: event.lease_lost)  # and returns, which is no success

    with pytest.raises(hookseal.LeaseLost):
        client.once(handler, namespace, "a", lease=1.5)
    assert direct.get_event(namespace, "a").event.state == claim_pb2.EVENT_STATE_PROCESSING


def test_a_handler_that_outlasts_its_lease_without_noticing_succeeds(
    connect, relay, direct, namespace
):
    def handler(event):
        relay.muted = True
        until(lambda: event._expired)
        relay.cut()

    connect(relay.address).once(handler, namespace, "a", lease=1.5)
    assert direct.get_event(namespace, "a").event.state == claim_pb2.EVENT_STATE_COMPLETED


def test_a_lease_runs_out_while_the_server_is_unavailable(connect, relay, namespace):
    client, ran = connect(relay.address), []
    client.status()

    def handler(event):
        ran.append(event.id)
        relay.muted = True
        until(lambda: event.lease_lost)
        relay.cut()

    with pytest.raises(hookseal.LeaseLost):
        client.handle(handler, namespace=namespace, lease=1.5, **THREE)
    assert ran == ["EV1"]


def test_success_stands_though_it_cannot_be_recorded(connect, relay, namespace, caplog):
    client = connect(relay.address, timeout=2)
    assert not client.once(lambda _: relay.close(), namespace, "a", lease=1).duplicate
    client.close()
    assert "could not be completed" in caplog.text


def test_an_overdue_handler_stops_holding_its_delivery(client, direct, namespace, caplog):
    def handler(event):
        for event_id in "EV1", "EV3":
            until(lambda at=event_id: direct.claim_event(namespace, at, lease=60).claim_token)
        assert event.lease_lost

    with pytest.raises(hookseal.LeaseLost, match="max_run_time"):
        client.handle(handler, namespace=namespace, lease=1, max_run_time=0.5, **THREE)
    assert "has run for its max_run_time of 0.5 seconds" in caplog.text


def test_handle_returns_the_endpoints_ack(client, namespace):
    delivery = signed(client) | {"endpoint": "particular", "namespace": namespace}
    ack = client.handle(print, **delivery).ack
    assert (ack.status, ack.body) == (202, b'{"ok":true}')


def test_a_result_is_given_to_a_duplicate(client, namespace):
    client.once(lambda event: setattr(event, "result", b"receipt"), namespace, "a")
    outcome = client.once(pytest.fail, namespace, "a")
    assert (outcome.duplicate, outcome.claim.result) == (True, b"receipt")


def test_every_failure_is_raised_or_logged(client, namespace, caplog):
    def handler(event):
        raise ValueError(f"no {event.id} \udcff")

    with pytest.raises(ValueError, match="no EV1"):
        client.handle(handler, namespace=namespace, **THREE)
    assert [r.args[0] for r in caplog.records if r.name == "hookseal"] == ["EV2", "EV3"]
    assert client.get_event(namespace, "EV3").event.last_error == "ValueError: no EV3 ?"


def test_an_exit_hands_back_what_has_not_started(direct, namespace):
    def handler(_):
        raise SystemExit

    with pytest.raises(SystemExit):
        direct.handle(handler, namespace=namespace, **THREE)
    assert [c.attempt for c in direct.receive(namespace=namespace, **THREE).claims] == [2, 1, 1]


async def coroutine(_):
    pass


def generator(_):
    yield


@pytest.mark.parametrize("handler", [coroutine, generator])
def test_a_handler_that_never_ran_completes_nothing(direct, namespace, handler):
    with pytest.raises(TypeError, match="has not run"):
        direct.once(handler, namespace, "a")
    assert direct.get_event(namespace, "a").event.state == claim_pb2.EVENT_STATE_RELEASED


def test_a_handled_event_is_freed_without_the_garbage_collector(client, namespace):
    events = []
    gc.disable()
    try:
        client.once(lambda event: events.append(weakref.ref(event)), namespace, "a")
        assert events[0]() is None
    finally:
        gc.enable()
