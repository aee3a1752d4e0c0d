"""Follows each guide in docs/guides as a reader would, on free ports.

A block whose first line is a comment with a file's name is saved under that name. An `sh` block
must succeed. Each command in a `console` block must print what is shown, in which "…" stands for
any text and the amount of whitespace does not matter.
"""

import os
import re
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
from support import PACKAGE, PATIENCE, listening, reserve_port, until

GUIDES = sorted((PACKAGE.parents[1] / "docs/guides").glob("[a-z]*.md"))
PORTS = re.compile(r"\b(50051|8400|8080|9090)\b")
# These only read what a background program does, so they are repeated until it has done it.
READS = re.compile(r"^(cat|grep|sort|curl|hookseal (status|\w+ (list|search)|.* --dry-run))\b")


class Terminal:
    """One shell, which keeps its variables, functions and background programs between commands."""

    def __init__(self, folder, port):
        self.folder, self.port = folder, port
        programs = folder / "bin"
        programs.mkdir()
        (programs / "hookseal").symlink_to(os.environ["HOOKSEAL_BIN"])
        env = {
            "PATH": f"{programs}:{Path(sys.executable).parent}:{os.environ['PATH']}",
            "HOOKSEAL_LISTEN": f"127.0.0.1:{port}",
            "HOOKSEAL_ADDRESS": f"127.0.0.1:{port}",
            # Unbuffered, print writes each argument by itself, and the lines of two threads mix.
            "PYTHONUNBUFFERED": "",
            # These two stand in for installing the package.
            "PYTHONPATH": str(PACKAGE / "src"),
            "PYTEST_PLUGINS": "pytest_hookseal",
        }
        self.shell = subprocess.Popen(
            ["bash", "-e"],
            cwd=folder,
            env=os.environ | env,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
            start_new_session=True,
        )

    def run(self, script):
        """Returns what the script printed, once the servers that it started are listening."""
        log = self.folder / f"{time.monotonic_ns()}.out"
        print(f"{{ {script}\n}} </dev/null >'{log}' 2>&1; echo", file=self.shell.stdin, flush=True)
        assert self.shell.stdout.readline(), f"{script}\nfailed:\n{log.read_text()}"
        for command in re.findall(r"^.*&$", script.replace("\\\n", ""), re.M):
            ports = re.findall(r"(?:-listen 127.0.0.1:|--port )(\d+)", command)
            for port in [*ports, self.port] if "hookseal serve" in command else ports:
                until(lambda port=port: listening(int(port)))
        return log.read_text()

    def expect(self, command, shown):
        pattern = ".*".join(re.escape(part) for part in " ".join(shown.split()).split("…"))
        deadline = time.monotonic() + (PATIENCE if READS.match(command) else 0)
        while True:
            printed = self.run(f"{command} || true")
            if re.fullmatch(pattern, " ".join(printed.split())):
                return
            assert time.monotonic() < deadline, f"$ {command}\n{printed}\nis not:\n{shown}"
            time.sleep(0.1)

    def close(self):
        os.killpg(self.shell.pid, signal.SIGKILL)
        self.shell.communicate()


@pytest.mark.parametrize("guide", GUIDES, ids=lambda guide: guide.stem)
def test_guide(guide, tmp_path, request):
    text = guide.read_text(encoding="utf-8")
    ports = {port: str(reserve_port()) for port in ["50051", *PORTS.findall(text)]}
    blocks = re.findall(
        r"^```(\w*)\n(.*?)^```", PORTS.sub(lambda m: ports[m[0]], text), re.M | re.S
    )
    assert any(language == "console" for language, _ in blocks), "the guide shows no output"
    terminal = Terminal(tmp_path, ports["50051"])
    request.addfinalizer(terminal.close)

    for language, block in blocks:
        if language == "sh":
            terminal.run(block)
        elif language == "console":
            for step in re.split(r"^\$ ", block, flags=re.M)[1:]:
                command, _, shown = step.replace("\\\n", "").partition("\n")
                terminal.expect(command, shown)
        else:
            name = re.match(r"# (\S+\.\w+)\n", block)
            assert name, f"this block is neither a command nor a file:\n{block}"
            (tmp_path / name[1]).write_text(block, encoding="utf-8")
