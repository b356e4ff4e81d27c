import csv
import os
import shutil
import socket
import subprocess
import sys

import numpy as np
import pytest

import rasterleak
from rasterleak.lab.workers import run_all


@pytest.fixture
def folder(tmp_path, pair, page, leak):
    (tmp_path / "in").mkdir()
    shutil.copy(pair / "frame.png", tmp_path / "in/375MHz.png")
    half = np.vstack([page[:110], np.full_like(page[110:], 255)])
    rasterleak.write_image(tmp_path / "in/275MHz.png", rasterleak.render(leak(half)))
    rasterleak.write_image(tmp_path / "in/225MHz.png", np.random.default_rng(0).random((200, 300)))
    return tmp_path / "in"


def test_inputs_are_ranked_a_bad_one_is_listed_and_a_rerun_skips(folder, tmp_path, command):
    (folder / "=1+1;@x.png").write_bytes(b"no image")
    result = command("sweep", folder, "-o", tmp_path)
    assert result.returncode == 2
    assert "=1+1;@x.png: this is no PNG" in result.stderr
    with (tmp_path / "sweep.csv").open(encoding="utf-8-sig") as file:
        rows = [
            (row["name"], row["verdict"], row["center_frequency_hz"])
            for row in csv.DictReader(file)
        ]
    assert rows == [
        ("375MHz.png", "readable", "375000000.0"),
        ("275MHz.png", "readable", "275000000.0"),
        ("225MHz.png", "inconclusive", "225000000.0"),
        ("'=1+1;'@x.png", "", ""),
    ]

    def written():
        return {
            path.parent.name: path.stat().st_ino for path in tmp_path.glob("reports/*/report.html")
        }

    first = written()
    (folder / "=1+1;@x.png").unlink()
    shutil.copy(folder / "375MHz.png", folder / "225MHz.png")
    assert command("sweep", folder, "--fail-on", "readable", "-o", tmp_path).returncode == 1
    assert [name for name in first if written()[name] != first[name]] == ["225MHz"]
    assert {row.verdict for row in rasterleak.load_sweep(tmp_path).results} == {"readable"}


def test_inputs_of_one_name_get_their_own_reports(folder, tmp_path):
    twin = shutil.copy(folder / "225MHz.png", tmp_path / "375mhz.png")
    results = rasterleak.sweep([folder / "375MHz.png", twin], tmp_path / "out", workers=1).results
    stored = [rasterleak.load_assessment(tmp_path / "out" / row.report) for row in results]
    assert [found.verdict for found in stored] == ["readable", "inconclusive"]


def test_a_process_that_dies_fails_only_its_own_job():
    def work(number):
        return os._exit(1) if number == 1 else number

    results = dict(run_all(work, [(0,), (1,), (2,)], workers=1, scheduler=None))
    assert (results[0,], results[2,]) == (0, 2)
    assert "died" in str(results[1,])


def free_address():
    with socket.socket() as listener:
        listener.bind(("127.0.0.1", 0))
        return listener.getsockname()[1]


def test_an_unreachable_scheduler_is_named(folder, tmp_path, command):
    result = command("sweep", folder, "--scheduler", f"127.0.0.1:{free_address()}", "-o", tmp_path)
    assert (result.returncode, "no Dask scheduler answers" in result.stderr) == (2, True)


def test_a_cluster_finishes_though_a_worker_is_killed(folder, tmp_path):
    for number in range(5):
        shutil.copy(folder / "375MHz.png", folder / f"copy{number}.png")
    port = free_address()
    address = f"tcp://127.0.0.1:{port}"

    def dask(*arguments):
        common = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")
        line = [sys.executable, "-m", "dask", *arguments, *common]
        return subprocess.Popen(line, cwd=tmp_path, stderr=subprocess.DEVNULL)

    processes = [dask("scheduler", "--port", str(port))]
    processes += [dask("worker", address, "--nthreads", "1", "--no-nanny") for _ in range(2)]
    done_at_kill = []

    def kill_one(task, fraction):
        if not done_at_kill:
            processes[1].kill()
            done_at_kill.append(fraction)

    try:
        from distributed import Client

        with Client(address, timeout=60, set_as_default=False) as client:
            client.wait_for_workers(2, 60)
        results = rasterleak.sweep(folder, tmp_path, scheduler=address, progress=kill_one).results
    finally:
        for process in processes:
            process.kill()
            process.wait()
    assert done_at_kill == [1 / 8]
    assert [row.verdict for row in results] == ["readable"] * 7 + ["inconclusive"]
