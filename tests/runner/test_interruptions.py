"""Real processes, really killed."""

import contextlib
import resource
import signal
import socket
import sqlite3
import subprocess
import sys
import time

import pandas as pd
import psutil
import pytest

import armabench
from tests.conftest import COMMAND
from tests.helpers import PLUGINS, without_times

CONFIG = """\
replicates: 20
data: {type: "mine.py:Ar1", T: 300}
models:
  last: {type: "mine.py:Last", pause: 0.05, log: fits.log}
sweep: {data.phi: [0.2, 0.7]}
"""


def until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.02)
    return found


def stored_seeds(folder):
    record = folder / "runs/latest/results.sqlite"
    if not record.exists():
        return []
    with contextlib.closing(sqlite3.connect(f"{record.as_uri()}?mode=ro", uri=True)) as database:
        query = "SELECT seed FROM tasks JOIN outcomes ON task = id WHERE label = 'last'"
        return [seed for (seed,) in database.execute(query)]


def prepare(folder):
    (folder / "mine.py").write_text(PLUGINS.read_text())
    (folder / "grid.yaml").write_text(CONFIG)


def start(folder, *arguments, **options):
    prepare(folder)
    command = [COMMAND, "sweep", "grid.yaml", "--jobs", "2", *arguments]
    return psutil.Popen(
        command, cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True, **options
    )


def summary(folder):
    return without_times(armabench.load(folder / "runs/latest").summary)


def gone(processes):
    def alive(process):
        with contextlib.suppress(psutil.NoSuchProcess):
            return process.status() != psutil.STATUS_ZOMBIE

    return not any(map(alive, processes))


@pytest.fixture(scope="module")
def uninterrupted(tmp_path_factory):
    folder = tmp_path_factory.mktemp("whole")
    process = start(folder)
    process.communicate()
    assert process.returncode == 0
    return summary(folder)


@pytest.mark.parametrize(("kill", "status"), [(signal.SIGINT, 130), (signal.SIGKILL, -9)])
def test_a_killed_run_resumes_to_the_same_summary(tmp_path, cli, uninterrupted, kill, status):
    process = start(tmp_path)
    until(lambda: len(stored_seeds(tmp_path)) >= 3)
    process.suspend()
    assert "another process" in cli("resume", "runs/latest", status=2).stderr
    workers = process.children(recursive=True)
    process.send_signal(kill)
    process.resume()
    assert "Traceback" not in process.communicate()[1]
    assert process.returncode == status
    until(lambda: gone(workers), 10)

    finished = len(stored_seeds(tmp_path))
    assert 3 <= finished < 40
    assert "Partial run" in cli("report", "runs/latest").stdout
    (tmp_path / "mine.py").write_text(PLUGINS.read_text() + "\n# edited")
    assert "has changed" in cli("resume", "runs/latest", status=2).stderr
    prepare(tmp_path)
    (tmp_path / "fits.log").unlink()
    cli("resume", "runs/latest")
    assert len((tmp_path / "fits.log").read_text().split()) == 40 - finished
    pd.testing.assert_frame_equal(summary(tmp_path), uninterrupted, check_exact=True)


def test_a_worker_killed_from_outside_loses_nothing(tmp_path, uninterrupted):
    process = start(tmp_path)
    until(lambda: len(stored_seeds(tmp_path)) >= 3)
    next(p for p in process.children() if "popen_loky" in " ".join(p.cmdline())).kill()
    process.communicate()
    assert process.returncode == 0
    pd.testing.assert_frame_equal(summary(tmp_path), uninterrupted, check_exact=True)


def test_a_full_disk_stops_the_run_and_keeps_what_was_stored(tmp_path, cli, uninterrupted):
    process = start(
        tmp_path, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (400_000, 400_000))
    )
    message = process.communicate()[1]
    assert process.returncode == 1
    assert "free some space" in message
    assert "Traceback" not in message
    assert 0 < len(stored_seeds(tmp_path)) < 40
    cli("resume", "runs/latest")
    pd.testing.assert_frame_equal(summary(tmp_path), uninterrupted, check_exact=True)


def test_a_cluster_that_loses_a_worker_gives_the_local_numbers(tmp_path, uninterrupted):
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    address, elsewhere = f"tcp://127.0.0.1:{port}", tmp_path / "node"
    elsewhere.mkdir()

    def dask(*arguments):
        command = [
            sys.executable,
            "-m",
            "dask",
            *arguments,
            "--host",
            "127.0.0.1",
            "--no-dashboard",
        ]
        command += ["--dashboard-address", "127.0.0.1:0"]
        return psutil.Popen(command, cwd=elsewhere, stderr=subprocess.DEVNULL)

    cluster = [dask("scheduler", "--port", str(port))]
    cluster += [
        dask("worker", address, "--nthreads", "1", *nanny) for nanny in (["--no-nanny"], [])
    ]
    try:
        from distributed import Client

        with Client(address, timeout=60) as client:
            client.wait_for_workers(2, timeout=60)
        process = start(tmp_path, "--scheduler", address)
        until(lambda: (tmp_path / "runs/latest").exists())
        (tmp_path / "mine.py").unlink()  # the workers share no file with us
        until(lambda: len(stored_seeds(tmp_path)) >= 6)
        cluster[1].kill()
        assert process.communicate(timeout=120)[1] is not None
        assert process.returncode == 0
    finally:
        for member in cluster:
            for victim in [
                *(member.children(recursive=True) if member.is_running() else []),
                member,
            ]:
                with contextlib.suppress(psutil.NoSuchProcess):
                    victim.kill()
    assert (elsewhere / "fits.log").exists()
    pd.testing.assert_frame_equal(summary(tmp_path), uninterrupted, check_exact=True)
