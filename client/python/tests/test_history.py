"""Subscriptions and history."""

import itertools
from concurrent import futures
from datetime import datetime, timedelta

import pytest
from support import PATIENCE, SECRET, signed, until

import hookseal
from hookseal.v1.history_pb2 import RECHECK_SKIP_NOT_FOR_INBOX, HistoryEntry, Rejection

SUBSCRIPTIONS = {"ledger": {"types": ["invoice.*"], "order_by": "json:customer"}, "audit": {}}


def define(client, secret=SECRET):
    secrets = [{"value": secret}]
    client.put_endpoint(
        "billing", {"provider": "stripe", "secrets": secrets, "subscriptions": SUBSCRIPTIONS}
    )


@pytest.fixture
def client(connect, hookseal_server):
    client = connect(hookseal_server.address)
    define(client)
    return client


def enqueue(client, event_id, event_type="invoice.paid"):
    return client.enqueue(**signed(client, event_id, type=event_type, customer="cus_1"))


def test_a_subscription_is_paused_and_resumed(client, hookseal_server):
    assert sorted(enqueue(client, "a").receipts[0].subscriptions) == ["audit", "ledger"]
    client.pause_subscription("billing", "ledger", reason="a bad deploy")
    assert client.status("billing/ledger").namespaces[0].pause.reason == "a bad deploy"
    assert hookseal_server.drain("billing/ledger", pytest.fail) == []
    client.resume_subscription("billing", "ledger")
    (event,) = hookseal_server.drain("billing/ledger", print)
    assert (event.type, event.order_key, event.replay) == ("invoice.paid", "cus_1", 0)


def test_a_search_reads_every_page(client):
    for event_id in "abcde":
        enqueue(client, event_id, "charge.failed" if event_id == "c" else "invoice.paid")
    earlier = datetime.now() - timedelta(hours=2)  # local time, which may have jumped by an hour
    found = client.search("billing", types="invoice.*", since=earlier, page_size=1)
    assert [entry.event_id for entry in found] == list("edba")
    assert list(client.search(until=earlier)) == []
    assert list(client.search(state="HISTORY_STATE_DEAD")) == []
    assert b"charge" in client.get_history_entry("billing", "c").entry.request.body


def test_a_replay_reports_progress_and_repeats_nothing(client, hookseal_server):
    for event_id in "abc":
        enqueue(client, event_id)
    hookseal_server.drain("billing/*", print)
    chosen, progress = {"subscription": "ledger", "page_size": 1}, []
    assert client.replay("billing", dry_run=True, **chosen).count == 3
    run = client.replay("billing", on_progress=progress.append, **chosen)
    assert [step.count for step in progress][:3] == [1, 2, 3]
    assert client.replay("billing", run_id=run.run_id, **chosen) == run
    assert client.get_event("billing/ledger", "a", replay=1).event.replay == 1
    replayed = hookseal_server.drain("billing/*", print)
    assert [(event.id, event.replay) for event in replayed] == [("a", 1), ("b", 1), ("c", 1)]


def test_a_replay_waits_while_the_inbox_is_too_full(client, hookseal_server, background):
    client.put_endpoint("news", {"backlog": {"events": 4}, "subscriptions": {"all": {}}})
    for _ in range(3):
        client.publish("news", "paid", {})
    with pytest.raises(hookseal.Unavailable, match="BACKLOG_FULL"):
        client.replay_events("news", run_id="probe")
    run = background(client.replay, "news")
    assert not futures.wait([run], 0.2).done
    until(lambda: hookseal_server.drain("news/all", print) == [] and run.done())
    assert run.result().count == 3


def test_erasing(client):
    for event_id in "ab":
        enqueue(client, event_id)
    with pytest.raises(hookseal.Misconfigured, match="event_ids is empty"):
        client.erase("billing", event_ids=[], types=["invoice.*"], discard=True)
    assert client.erase("billing", event_ids=["a"], discard=True) == hookseal.Erased(1, 1, 0)
    assert [entry.erased for entry in client.search("billing")] == [False, True]


def test_a_recheck_recovers_what_a_wrong_secret_lost(client, hookseal_server):
    define(client, "whsec_YW5vdGhlclN0cmlwZVNlY3JldDAwMDAy")
    for call in client.enqueue, client.verify:
        with pytest.raises(hookseal.VerificationError):
            call(**signed(client, "a"))
    until(lambda: len(list(client.rejections("billing"))) == 2)
    define(client)
    totals = client.recheck("billing")
    assert (totals.recovered, totals.skipped) == (1, {RECHECK_SKIP_NOT_FOR_INBOX: 1})
    assert [event.id for event in hookseal_server.drain("billing/audit", print)] == ["a"]


def test_a_tail_yields_events_and_rejections(client, background):
    arrivals = client.tail("billing", cursor=client.tail_history("billing").cursor)
    enqueue(client, "a")
    with pytest.raises(hookseal.VerificationError):
        client.enqueue(endpoint="billing", body=b"{}")
    both = background(list, itertools.islice(arrivals, 2)).result(PATIENCE)
    assert [type(arrival) for arrival in both] == [HistoryEntry, Rejection]
