"""Real servers and programs for the tests to run against."""

import asyncio
import contextlib
import functools
import http.server
import inspect
import json
import os
import queue
import signal
import socket
import subprocess
import threading
import time
import urllib.request
from pathlib import Path

import hookseal

PACKAGE = Path(__file__).resolve().parents[1]
SHARED = json.loads((PACKAGE.parent / "scenarios/scenarios.json").read_text(encoding="utf-8"))
CONFIG = PACKAGE.parent / "scenarios/hookseal.yaml"
SECRET = SHARED["env"]["SCENARIO_STRIPE_SECRET"]
PATIENCE = 60


_reservations = []


def reserve_port():
    """Returns a port that stays free until a test's own server listens on it.

    The system gives nobody a port that has an open connection, and yet lets a server that asks
    for that port listen on it.
    """
    with socket.create_server(("127.0.0.1", 0)) as listener:
        _reservations.append(socket.create_connection(listener.getsockname()))
        _reservations.append(listener.accept()[0])
        return listener.getsockname()[1]


def until(condition):
    deadline = time.monotonic() + PATIENCE
    while not (value := condition()):
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.02)
    return value


def listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def signed(client, event_id="evt_1", **fields):
    """Returns the arguments of a genuine delivery to the billing endpoint."""
    body = json.dumps({"id": event_id, **fields}).encode()
    headers = client.sign(provider="stripe", secrets=[SECRET], body=body).headers
    return {"endpoint": "billing", "headers": dict(headers), "body": body}


def post(url, delivery):
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    direct.open(urllib.request.Request(url, delivery.body, delivery.headers)).close()


class Program:
    """A process, with those that it starts, whose output goes to a file."""

    def __init__(self, folder, *command, port=None, **env):
        self.log = folder / f"{time.monotonic_ns()}.log"
        with self.log.open("w") as log:
            self.process = subprocess.Popen(
                [str(word) for word in command],
                env=os.environ | {"PYTHONPATH": str(PACKAGE / "src")} | env,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )
        if port:
            self.wait_until(lambda: listening(port))

    def wait_until(self, condition):
        until(lambda: condition() or self.process.poll() is not None)
        assert self.process.poll() is None, self.output()

    def output(self):
        return self.log.read_text()

    def stop(self):
        self.process.terminate()
        return self.process.wait(PATIENCE)

    def kill(self):
        if self.process.poll() is None:
            os.killpg(self.process.pid, signal.SIGKILL)
            self.process.wait()


class Server:
    def __init__(self, folder, *flags, config=CONFIG):
        self.port = reserve_port()
        self.address = f"127.0.0.1:{self.port}"
        self._folder = folder
        self._flags = (
            "--listen",
            self.address,
            "--data",
            folder / "data",
            "--config",
            config,
            *flags,
        )
        self.start()

    def start(self):
        command = os.environ["HOOKSEAL_BIN"], "serve", *self._flags
        self.program = Program(self._folder, *command, **SHARED["env"])
        self.program.wait_until(lambda: '"msg":"listening"' in self.program.output())


class Relay:
    """A TCP relay that can cut its connections, or swallow what the server says."""

    def __init__(self, port):
        self.muted = False
        self._port = port
        self._sockets = []
        self._cutting = threading.Lock()
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.address = f"127.0.0.1:{self._listener.getsockname()[1]}"
        threading.Thread(target=self._accept, daemon=True).start()

    def _accept(self):
        with contextlib.suppress(OSError):
            while near := self._listener.accept()[0]:
                far = socket.create_connection(("127.0.0.1", self._port))
                with self._cutting:
                    self._sockets += near, far
                for way in (near, far, False), (far, near, True):
                    threading.Thread(target=self._copy, args=way, daemon=True).start()

    def _copy(self, source, sink, replies):
        with contextlib.suppress(OSError):
            while data := source.recv(1 << 16):
                if not (replies and self.muted):
                    sink.sendall(data)

    def cut(self):
        # A connection made meanwhile would lose its handshake, which gRPC awaits for 20 seconds.
        with self._cutting:
            while self._sockets:
                _shut(self._sockets.pop())
            self.muted = False

    def close(self):
        _shut(self._listener)
        self.cut()


def _shut(end):
    with end, contextlib.suppress(OSError):
        end.shutdown(socket.SHUT_RDWR)


class Destination(http.server.ThreadingHTTPServer):
    """An HTTP server that answers 200, and keeps the headers and body of each request."""

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers["Content-Length"]))
            self.server.requests.put((dict(self.headers), body))
            self.send_response(200)
            self.end_headers()

        def log_message(self, *_):
            pass

    def __init__(self):
        super().__init__(("127.0.0.1", 0), self.Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.requests = queue.Queue()
        threading.Thread(target=self.serve_forever, args=[0.02], daemon=True).start()

    def next_request(self):
        return self.requests.get(timeout=PATIENCE)


class Driven:
    """An AsyncClient on another thread, called as Client is, so that one test serves both."""

    def __init__(self, *args, **kwargs):
        self.client = hookseal.AsyncClient(*args, **kwargs)

    def __getattr__(self, name):
        def call(*args, **kwargs):
            returned = getattr(self.client, name)(*args, **kwargs)
            if inspect.isasyncgen(returned):
                return iter(lambda: _wait(anext(returned, None)), None)
            return _wait(returned)

        return call


def _wait(awaitable):
    async def wait():
        return await awaitable

    return asyncio.run_coroutine_threadsafe(wait(), _loop()).result()


@functools.cache
def _loop():
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, daemon=True).start()
    return loop
