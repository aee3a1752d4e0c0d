"""Runs the hookseal binary on free loopback ports, with a data directory of its own."""

import atexit
import json
import os
import secrets
import shutil
import subprocess
import tempfile
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, TypedDict

from hookseal._request import definition_text
from hookseal._settings import File

_START_TIMEOUT = 60


class ServerOptions(TypedDict, total=False):
    """How to start a test server."""

    config_file: File
    """The path of a config file, such as the one that you deploy."""
    config: Mapping[str, Any] | str
    """In place of `config_file`: the config as a dict, or as YAML."""
    env: Mapping[str, str]
    """Variables for the server, such as secrets. It inherits the rest, except HOOKSEAL_*."""
    args: Sequence[str]
    """More flags for `hookseal serve`."""


class ServerProcess:
    def __init__(self, options: ServerOptions) -> None:
        self._owner = os.getpid()
        self._folder = Path(tempfile.mkdtemp(prefix="hookseal-test-"))
        self._log = self._folder / "log"
        try:
            self._process = _spawn(options, self._folder, self._log)
        except BaseException:
            shutil.rmtree(self._folder)
            raise
        atexit.register(self.stop)
        try:
            listening = self._wait_until_listening()
        except BaseException:
            self.stop()
            raise
        self.address: str = listening["address"]
        self.ingress_url = f"http://{listening['ingress']}"

    def stop(self) -> None:
        if os.getpid() != self._owner:  # a forked child inherits the exit handler
            return
        atexit.unregister(self.stop)
        self._process.kill()
        self._process.wait()
        shutil.rmtree(self._folder, ignore_errors=True)

    def logs(self) -> list[str]:
        """Returns the lines that are complete."""
        return self._log.read_text("utf-8", "replace").split("\n")[:-1]

    def _wait_until_listening(self) -> Any:
        deadline = time.monotonic() + _START_TIMEOUT
        while self._process.poll() is None and time.monotonic() < deadline:
            for line in self.logs():
                if '"msg":"listening"' in line:
                    return json.loads(line)
            time.sleep(0.005)
        raise RuntimeError("\n".join(["the test server did not start:", *self.logs()]))


def _spawn(options: ServerOptions, folder: Path, log: Path) -> subprocess.Popen[bytes]:
    binary = os.environ.get("HOOKSEAL_BIN", "").strip() or "hookseal"
    command = [binary, "serve", *_flags(options, folder), *options.get("args", ())]
    # An inherited HOOKSEAL_REDIS or HOOKSEAL_DATA would point the tests at real events.
    env = {name: value for name, value in os.environ.items() if not name.startswith("HOOKSEAL_")}
    env.update(options.get("env", {}))
    with log.open("wb") as output:
        try:
            return subprocess.Popen(command, env=env, stdout=output, stderr=output)
        except OSError as error:
            raise RuntimeError(
                f"cannot run {binary!r} ({error.strerror}). Install the server with "
                '"go install ./cmd/hookseal" in a clone of https://github.com/hookseal/hookseal, '
                "and put it on PATH or set HOOKSEAL_BIN to its path"
            ) from None


def _flags(options: ServerOptions, folder: Path) -> list[str]:
    config, keys = folder / "hookseal.yaml", folder / "keys"
    config.write_text(definition_text(options.get("config", {})), "utf-8")
    keys.write_text(f"hskey_{secrets.token_hex(32)}")
    return [
        "--listen=127.0.0.1:0",
        "--ingress-listen=127.0.0.1:0",
        f"--data={folder / 'data'}",
        f"--config={os.fspath(options.get('config_file', config))}",
        # These two let a test make endpoints at run time, and push to a server of its own.
        f"--key-file={keys}",
        "--push-allow=127.0.0.0/8",
    ]
