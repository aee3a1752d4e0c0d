"""Completions and releases outlast an outage that is longer than a call's timeout."""

import sys
import threading
import time

import pytest
from support import PATIENCE, SHARED, signed, until

import hookseal
from hookseal.v1.claim_pb2 import EVENT_STATE_COMPLETED, EVENT_STATE_RELEASED

TIMEOUT = 2

SCRIPT = f"""
import asyncio, os, signal, sys, hookseal

def kill_the_server(_):
    os.kill(int(sys.argv[2]), signal.SIGKILL)

kind = getattr(hookseal, sys.argv[1])
outcome = kind(timeout={TIMEOUT}).once(kill_the_server, "n", "a")
if kind is hookseal.AsyncClient:
    asyncio.run(outcome)
print("the last line", flush=True)
"""


def restart_after_the_timeout(server):
    time.sleep(TIMEOUT + 0.2)
    server.start()


def test_closing_waits_for_them_and_the_caller_does_not(connect, own_server, background):
    server = own_server()
    client = connect(server.address, timeout=TIMEOUT)

    def handler(event):
        server.program.kill()
        if event.id == "EV2":
            raise ValueError("the ledger is down")

    with pytest.raises(ValueError, match="the ledger is down"):
        client.handle(handler, **SHARED["deliveries"]["three events"])
    closing = background(client.close)
    restart_after_the_timeout(server)
    closing.result(PATIENCE)
    patient = connect(server.address)
    states = [patient.get_event("payments", f"EV{i}").event.state for i in (1, 2, 3)]
    assert states == [EVENT_STATE_COMPLETED, EVENT_STATE_RELEASED, EVENT_STATE_COMPLETED]


def test_a_stopping_worker_waits_for_them(connect, own_server, background):
    server, stop = own_server(), threading.Event()
    client, patient = connect(server.address, timeout=TIMEOUT), connect(server.address)
    patient.enqueue(**signed(patient))

    def handler(_):
        server.program.kill()
        stop.set()

    worker = background(client.work, handler, "billing", concurrency=1, stop=stop)
    assert stop.wait(PATIENCE)
    restart_after_the_timeout(server)
    worker.result(PATIENCE)
    assert patient.get_event("billing", "evt_1").event.state == EVENT_STATE_COMPLETED


@pytest.mark.parametrize("kind", ["Client", "AsyncClient"])
def test_a_normal_exit_waits_for_them(own_server, program, kind):
    server = own_server()
    command = sys.executable, "-c", SCRIPT, kind, server.program.process.pid
    script = program(*command, HOOKSEAL_ADDRESS=server.address)
    until(script.output)
    restart_after_the_timeout(server)
    assert (script.process.wait(PATIENCE), script.output()) == (0, "the last line\n")
    with hookseal.Client(server.address, timeout=PATIENCE) as client:
        assert client.get_event("n", "a").event.state == EVENT_STATE_COMPLETED
