"""Real processes, really killed."""

import contextlib
import json
import resource
import signal
import socket
import sqlite3
import subprocess
import sys
import time

import numpy as np
import pandas as pd
import psutil
import pytest

import armabench
from tests.conftest import COMMAND
from tests.fixtures.running import plugin, resume, run, shop, without_workers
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


def stored_seeds(folder, label="last"):
    record = folder / "runs/latest/results.sqlite"
    if not record.exists():
        return []
    with contextlib.closing(sqlite3.connect(f"{record.as_uri()}?mode=ro", uri=True)) as database:
        query = "SELECT seed FROM tasks JOIN outcomes ON task = id WHERE label = ?"
        return [seed for (seed,) in database.execute(query, [label])]


def prepare(folder):
    (folder / "mine.py").write_text(PLUGINS.read_text())
    (folder / "grid.yaml").write_text(CONFIG)


def start(folder, *arguments, **options):
    prepare(folder)
    command = [COMMAND, "sweep", "grid.yaml", "--jobs", "2", *arguments]
    # A suite that is run in the background inherits an ignored SIGINT.
    options.setdefault("preexec_fn", lambda: signal.signal(signal.SIGINT, signal.SIG_DFL))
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


@pytest.fixture
def here(monkeypatch, tmp_path):
    without_workers(monkeypatch)
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="module")
def uninterrupted(tmp_path_factory):
    folder = tmp_path_factory.mktemp("whole")
    prepare(folder)
    with contextlib.chdir(folder):
        return without_times(run(folder / "grid.yaml", folder, jobs=1).summary)


@pytest.mark.parametrize(("kill", "status"), [(signal.SIGINT, 130), (signal.SIGKILL, -9)])
def test_a_killed_run_resumes_to_the_same_summary(tmp_path, here, uninterrupted, kill, status):
    process, latest = start(tmp_path), tmp_path / "runs/latest"
    until(lambda: len(stored_seeds(tmp_path)) >= 3)
    process.suspend()
    with pytest.raises(armabench.InputError, match="another process"):
        resume(latest)
    workers = process.children(recursive=True)
    process.send_signal(kill)
    process.resume()
    assert "Traceback" not in process.communicate()[1]
    assert process.returncode == status
    until(lambda: gone(workers), 10)

    finished = len(stored_seeds(tmp_path))
    assert 3 <= finished < 40
    assert "Partial run" in armabench.load(latest).verdict
    (tmp_path / "mine.py").write_text(PLUGINS.read_text() + "\n# edited")
    with pytest.raises(armabench.InputError, match="has changed"):
        resume(latest)
    prepare(tmp_path)
    (tmp_path / "fits.log").unlink()
    resume(latest)
    assert len((tmp_path / "fits.log").read_text().split()) == 40 - finished
    pd.testing.assert_frame_equal(summary(tmp_path), uninterrupted, check_exact=True)


def test_a_worker_killed_from_outside_loses_nothing(tmp_path, uninterrupted):
    process = start(tmp_path)
    until(lambda: len(stored_seeds(tmp_path)) >= 3)
    next(p for p in process.children() if "popen_loky" in " ".join(p.cmdline())).kill()
    process.communicate()
    assert process.returncode == 0
    pd.testing.assert_frame_equal(summary(tmp_path), uninterrupted, check_exact=True)


def test_a_full_disk_stops_the_run_and_keeps_what_was_stored(tmp_path, here, uninterrupted):
    process = start(
        tmp_path, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (400_000, 400_000))
    )
    message = process.communicate()[1]
    assert process.returncode == 1
    assert "free some space" in message
    assert "Traceback" not in message
    assert 0 < len(stored_seeds(tmp_path)) < 40
    resume(tmp_path / "runs/latest")
    pd.testing.assert_frame_equal(summary(tmp_path), uninterrupted, check_exact=True)


@contextlib.contextmanager
def cluster(folder):
    """A scheduler and two workers, on this machine and in a folder of their own."""
    from distributed import Client

    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    address = f"tcp://127.0.0.1:{port}"
    folder.mkdir()

    def dask(*arguments):
        command = [sys.executable, "-m", "dask", *arguments, "--host", "127.0.0.1"]
        command += ["--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
        return psutil.Popen(command, cwd=folder, stderr=subprocess.DEVNULL)

    members = [dask("scheduler", "--port", str(port))]
    members += [dask("worker", address, "--nthreads", "1", *n) for n in (["--no-nanny"], [])]
    try:
        with Client(address, timeout=60) as client:
            client.wait_for_workers(2, timeout=60)
        yield address, members
    finally:
        for member in members:
            with contextlib.suppress(psutil.NoSuchProcess):
                for victim in [member, *member.children(recursive=True)]:
                    victim.kill()


def test_a_cluster_gives_the_local_numbers_through_a_lost_worker_and_scheduler(
    tmp_path, uninterrupted, pooled
):
    with cluster(tmp_path / "node") as (address, (scheduler, worker, _)):
        spread = run(panel_config(), tmp_path / "panel", scheduler=address)
        pd.testing.assert_frame_equal(spread.forecasts, pooled, check_exact=True)

        process = start(tmp_path, "--scheduler", address)
        until(lambda: (tmp_path / "runs/latest").exists())
        (tmp_path / "mine.py").unlink()  # the workers share no file with us
        until(lambda: len(stored_seeds(tmp_path)) >= 6)
        worker.kill()
        message = process.communicate(timeout=120)[1]
        assert process.returncode == 0, message
        assert "Traceback" not in message
        assert (tmp_path / "node/fits.log").exists()
        pd.testing.assert_frame_equal(summary(tmp_path), uninterrupted, check_exact=True)

        (second := tmp_path / "second").mkdir()
        process = start(second, "--scheduler", address)
        until(lambda: stored_seeds(second))
        scheduler.kill()
        message = process.communicate(timeout=120)[1]
    assert process.returncode == 1, message
    assert "armabench resume" in message
    assert "Traceback" not in message, message
    assert 0 < len(stored_seeds(second)) < 40


def panel_config(**options):
    data = {"frame": shop(stores="ABC"), "id": ["store", "sku"], "value": "units"}
    models = {"pooled": plugin("Pooled", **options)}
    return {"data": data, "models": models, "evaluation": {"test": 6, "refit": 3}}


@pytest.fixture(scope="module")
def pooled(tmp_path_factory):
    results = run(panel_config(), tmp_path_factory.mktemp("pooled"), jobs=1)
    assert set(results.scores["status"]) == {"ok"}
    return results.forecasts


def test_a_fit_across_series_does_not_depend_on_jobs(tmp_path, pooled):
    found = run(panel_config(), tmp_path, jobs=3).forecasts
    pd.testing.assert_frame_equal(found, pooled, check_exact=True)


@pytest.mark.parametrize(("stage", "stored"), [("panel", 0), ("C2", 4)])
def test_a_fit_across_series_resumes_after_a_kill_at_either_stage(
    tmp_path, here, pooled, stage, stored
):
    log, hold = tmp_path / "log", tmp_path / f"hold-{stage}"
    config = panel_config(log=str(log))
    config["data"].pop("frame").to_csv(tmp_path / "x.csv", index=False)
    config["data"] |= {"type": "csv", "path": "x.csv"}
    (tmp_path / "a.yaml").write_text(json.dumps(config))
    hold.touch()
    process = psutil.Popen([COMMAND, "run", "a.yaml", "-q", "--jobs", "1"], cwd=tmp_path)
    until(lambda: log.exists() and stage in log.read_text().split())
    until(lambda: len(stored_seeds(tmp_path, "pooled")) == stored)
    workers = process.children(recursive=True)
    process.kill()
    process.wait()
    until(lambda: gone(workers), 10)
    hold.unlink()
    log.unlink()
    found = resume(tmp_path / "runs/latest")[0].forecasts
    assert len(set(log.read_text().split()) - {"panel"}) == 6 - stored
    np.testing.assert_array_equal(found["forecast"], pooled["forecast"])
