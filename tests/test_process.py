"""The command as a process of its own: signals, a full disk, a memory cap, a terminal, sockets."""

import json
import os
import shutil
import signal
import struct
import subprocess
import sys
import tarfile
import time
import zlib

import pytest

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="uses Linux's limits and signals")

COMMAND = [sys.executable, "-c", "from rasterleak.cli.main import main; main()"]
SIMULATE = ["simulate", "--mode", "640x480@60", "--sample-rate", "10M", "-o", "a", "--duration"]


def run(folder, *arguments, under=()):
    return subprocess.run(
        [*under, *COMMAND, *map(str, arguments)], cwd=folder, capture_output=True, text=True
    )


@pytest.fixture
def earlier(tmp_path):
    contents = {"a.sigmf-meta": "earlier", "a.sigmf-data": "earlier"}
    for name, text in contents.items():
        (tmp_path / name).write_text(text)
    return lambda: {path.name: path.read_text() for path in tmp_path.glob("[!.]*")} == contents


@pytest.mark.parametrize(
    ("sent", "status"), [(signal.SIGINT, 130), (signal.SIGTERM, 143), (signal.SIGKILL, -9)]
)
def test_a_signal_while_writing_leaves_the_earlier_output(sent, status, tmp_path, earlier):
    with subprocess.Popen(
        ["env", "--default-signal", *COMMAND, *SIMULATE, "30"], cwd=tmp_path, stderr=subprocess.PIPE
    ) as job:
        while job.poll() is None and not any(p.stat().st_size for p in tmp_path.glob(".*/*")):
            time.sleep(0.01)
        job.send_signal(sent)
        assert b"Traceback" not in job.communicate()[1]
    assert job.returncode == status
    assert earlier()
    assert bool(list(tmp_path.glob(".*"))) == (sent == signal.SIGKILL)


def test_a_disk_that_takes_no_more_leaves_the_earlier_output(tmp_path, earlier):
    result = run(tmp_path, *SIMULATE, 0.1, under=["prlimit", "--fsize=3000000"])
    assert result.returncode == 2
    assert "cannot write here" in result.stderr
    assert earlier()
    assert not list(tmp_path.glob(".*"))


def huge_png(path):
    header = b"IHDR" + struct.pack(">IIBBBBB", 12000, 12000, 8, 0, 0, 0, 0)
    chunks = (struct.pack(f">I{len(c)}sI", len(c) - 4, c, zlib.crc32(c)) for c in (header, b"IDAT"))
    path.write_bytes(b"\x89PNG\r\n\x1a\n" + b"".join(chunks))


def huge_file(path):
    path.touch()
    os.truncate(path, 8 << 30)  # sparse


def many_members(path):
    path.write_bytes(tarfile.TarInfo("a").tobuf() * 20_000)


def many_channels(path):
    fields = {"core:datatype": "rf32_le", "core:sample_rate": 1, "core:num_channels": 10**9}
    path.write_text(json.dumps({"global": fields}))
    huge_file(path.with_suffix(".sigmf-data"))


PAST_LIMITS = [
    ("a.png", huge_png, "100 megapixels"),
    ("a.sigmf-meta", huge_file, "16 MiB"),
    ("a.iq.tar", many_members, "1000 members"),
    ("a.sigmf-meta", many_channels, "256"),
]


@pytest.mark.parametrize(("name", "write", "cause"), PAST_LIMITS)
def test_input_past_a_limit_is_refused_under_a_memory_cap(name, write, cause, tmp_path):
    write(tmp_path / name)
    result = run(tmp_path, "assess", name, "-o", "out", under=["prlimit", f"--as={3 << 30}"])
    assert result.returncode == 2
    assert name in result.stderr
    assert cause in result.stderr


def test_progress_shows_on_a_terminal_and_not_in_a_pipe(tmp_path):
    import pty

    assert run(tmp_path, *SIMULATE, 0.3).stderr == ""
    reader, terminal = pty.openpty()
    environment = os.environ | {"TERM": "xterm"}
    subprocess.run([*COMMAND, *SIMULATE, "0.3"], cwd=tmp_path, stderr=terminal, env=environment)
    assert b"Simulating" in os.read(reader, 1 << 16)
    os.close(reader)
    os.close(terminal)


@pytest.mark.skipif(not shutil.which("strace"), reason="needs strace")
def test_assess_opens_no_network_socket(pair, tmp_path):
    trace = ["strace", "-f", "--seccomp-bpf", "-e", "trace=%network", "-o", tmp_path / "calls"]
    subprocess.run([*trace, sys.executable, "-c", "import socket; socket.socket().close()"])
    assert "AF_INET" in (tmp_path / "calls").read_text()
    assert "readable" in run(tmp_path, "assess", pair / "frame.png", "-o", ".", under=trace).stdout
    assert "AF_INET" not in (tmp_path / "calls").read_text()
