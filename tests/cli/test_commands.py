"""The installed command, as a user runs it."""

import io
import json
import os
import pty
import resource
import shutil
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

from tests.conftest import COMMAND
from tests.helpers import PLUGINS, ROOT

SMALL = "data: {type: ar, phi: 0.5, T: 300}\nmodels: [drift]\n"


def test_the_smoke_config_keeps_its_rules_and_fills_the_run_folder(cli, call, tmp_path):
    call("init", "smoke")
    done = cli("run", "smoke.yaml")
    assert "closest to the optimum" in done.stdout
    assert "\x1b" not in done.stdout + done.stderr
    run = tmp_path / "runs/latest"
    tables = ["summary", "scores", "horizons", "comparisons", "forecasts", "loss"]
    files = [
        "results.sqlite",
        "config.yaml",
        "resolved.yaml",
        "loss.png",
        "forecast.png",
        "report.html",
    ]
    assert {*files, *(f"{name}.csv" for name in tables)} <= {path.name for path in run.iterdir()}
    summary = pd.read_csv(run / "summary.csv")
    assert list(summary)[:6] == [
        "model",
        "n",
        "failed",
        "excess_pct",
        "excess_pct_low",
        "excess_pct_high",
    ]
    assert pd.read_csv(run / "loss.csv")["oracle_loss"][0] == pytest.approx(1, abs=0.25)

    simulated = pd.read_csv(io.StringIO(call("simulate", "smoke.yaml").stdout))
    assert list(simulated) == ["series", "replicate", "time", "value"]
    actual = pd.read_csv(run / "forecasts.csv").query("model == 'lstm'")["actual"]
    np.testing.assert_array_equal(actual, simulated["value"][2400:])

    (tmp_path / "moved").mkdir()
    shutil.copy(run / "results.sqlite", tmp_path / "moved")
    assert call("report", "moved").stdout == done.stdout
    assert (tmp_path / "moved/summary.csv").read_text() == (run / "summary.csv").read_text()
    assert "\\toprule" in call("report", "moved", "--format", "latex").stdout


def test_exit_status_tells_a_broken_rule_from_bad_input(cli, call, write, tmp_path):
    write("a.yaml", SMALL + "expect: {drift: {excess_pct: {max: 1}}}\n")
    done = cli("run", "a.yaml", "--json", "--set", f"models.own.type={PLUGINS}:Last", status=1)
    assert "drift excess_pct" in json.loads(done.stdout)["broken_rules"][0]
    for arguments in (
        ["run", "none.yaml"],
        ["run", "a.yaml", "--set", "data.T=x"],
        ["report", "."],
        ["init", "ar3"],
        ["run"],
    ):
        assert call(*arguments, status=2).stderr
    assert len(list((tmp_path / "runs").glob("2*"))) == 1


def test_a_terminal_gets_a_progress_bar(write, tmp_path):
    write("a.yaml", SMALL)
    ours, theirs = pty.openpty()
    environment = os.environ | {"TERM": "xterm", "COLUMNS": "100"}
    process = subprocess.Popen(
        [COMMAND, "run", "a.yaml"], cwd=tmp_path, stdout=theirs, stderr=theirs, env=environment
    )
    os.close(theirs)
    shown = b""
    with pytest.raises(OSError, match="Input/output"):  # how a closed terminal ends
        while True:
            shown += os.read(ours, 4096)
    assert process.wait() == 0
    assert "/3 tasks ·" in shown.decode()
    assert "closest to the optimum" in shown.decode()


def test_a_closed_or_full_stdout_gives_no_traceback(write, tmp_path):
    write("a.yaml", SMALL.replace("300", "30000"))
    for line, status in (("{} >&-", 0), ("set -o pipefail; {} | true", 1), ("{} > /dev/full", 1)):
        command = ["bash", "-c", line.format(f"'{COMMAND}' simulate a.yaml")]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
        assert done.returncode == status
        assert "Error" not in done.stderr


def test_dev_stdout_is_appended_to(write, tmp_path):
    write("a.yaml", SMALL)
    with (log := write("log", "earlier\n")).open("a") as file:
        command = [COMMAND, "simulate", "a.yaml", "-o", "/dev/stdout"]
        subprocess.run(command, cwd=tmp_path, stdout=file, check=True)
    assert log.read_text().startswith("earlier\nseries,replicate,time,value\n")


@pytest.mark.parametrize(
    ("arguments", "forbidden"),
    [(["--help"], {"numpy", "pandas", "pydantic"}), (["check", "configs/ar1.yaml"], {"torch", "pmdarima", "numba", "pandas"})],
)  # fmt: skip
def test_light_commands_import_no_heavy_library(arguments, forbidden):
    command = [sys.executable, "-X", "importtime", "-m", "armabench", *arguments]
    log = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=True).stderr
    imported = {line.rpartition("|")[2].strip() for line in log.splitlines()}
    assert "typer" in imported
    assert not imported & forbidden


@pytest.mark.parametrize(
    "setting",
    ["data.T=1e12", "replicates=9e5", "evaluation.horizon=1e9", "data={type: csv, path: huge.csv}"],
)
def test_oversized_input_is_refused_under_a_memory_cap(cli, write, tmp_path, setting):
    write("a.yaml", SMALL)
    with (tmp_path / "huge.csv").open("wb") as file:
        file.truncate(5 * 10**9)  # sparse
    cap = 3 * 10**9  # of address space, most of which the libraries map without using
    done = cli(
        "run",
        "a.yaml",
        "--set",
        setting,
        status=2,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (cap, cap)),
    )
    assert "limit" in done.stderr or "at most" in done.stderr
