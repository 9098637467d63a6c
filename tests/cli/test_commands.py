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
from tests.helpers import PLUGINS, ROOT, monthly_csv, seasonal

SMALL = "data: {type: ar, phi: 0.5, T: 300}\nmodels: [drift]\n"


def test_the_smoke_config_keeps_its_rules_and_fills_the_run_folder(cli, tmp_path):
    cli("init", "smoke")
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

    simulated = pd.read_csv(io.StringIO(cli("simulate", "smoke.yaml").stdout))
    assert list(simulated) == ["series", "replicate", "time", "value"]
    actual = pd.read_csv(run / "forecasts.csv").query("model == 'lstm'")["actual"]
    np.testing.assert_array_equal(actual, simulated["value"][2400:])

    (tmp_path / "moved").mkdir()
    shutil.copy(run / "results.sqlite", tmp_path / "moved")
    assert cli("report", "moved").stdout == done.stdout
    assert (tmp_path / "moved/summary.csv").read_text() == (run / "summary.csv").read_text()
    assert "\\toprule" in cli("report", "moved", "--format", "latex").stdout


def test_exit_status_tells_a_broken_rule_from_bad_input(cli, write, tmp_path):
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
        assert cli(*arguments, status=2).stderr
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


def test_check_counts_the_work_and_audits_plug_ins(cli):
    assert "that is 12 fits" in cli("check", ROOT / "configs/plugin.yaml").stdout
    leaky = f"models={{m: {{type: '{PLUGINS}:Peeks'}}}}"
    assert (
        "look-ahead" in cli("check", ROOT / "configs/plugin.yaml", "--set", leaky, status=1).stderr
    )


def test_forecast_goes_on_past_a_short_series(cli, write, tmp_path):
    long = pd.read_csv(io.StringIO(monthly_csv(seasonal()))).assign(id="=long")
    write("x.csv", pd.concat([long, long.head(3).assign(id="short")]).to_csv(index=False))
    done = cli("forecast", "x.csv", "--horizon", 12, "--plot", "fan.png", status=1)
    assert "short skipped: an ARIMA needs at least 6 points" in done.stderr
    found = pd.read_csv(io.StringIO(done.stdout))
    assert ",".join(found) == "series,time,forecast,lower_80,upper_80,lower_95,upper_95"
    assert found.iloc[0, :2].tolist() == ["'=long", "2009-01-01"]
    assert np.abs(found["forecast"] - seasonal(108)[96:]).mean() < 2
    assert (tmp_path / "fan.png").read_bytes().startswith(b"\x89PNG")
    assert (
        "no series" in cli("forecast", "x.csv", "--horizon", 1, "--end", "2001-03", status=2).stderr
    )
    assert (
        "is the input" in cli("forecast", "x.csv", "--horizon", 1, "-o", "x.csv", status=2).stderr
    )


def test_forecast_from_a_run_uses_its_best_model_and_stored_data(cli, write):
    data = write("x.csv", monthly_csv([1.0, 5, 9] * 20))
    write("a.yaml", "data: {type: csv, path: x.csv}\nmodels: [drift]")
    cli("run", "a.yaml")
    data.unlink()
    done = cli("forecast", "runs/latest", "--horizon", 3)
    assert "seasonal_naive" in done.stderr
    assert pd.read_csv(io.StringIO(done.stdout))["forecast"].tolist() == [1, 5, 9]


def test_diagnose_prints_its_findings_and_draws_them(cli, write, tmp_path):
    write("x.csv", monthly_csv(seasonal()))
    assert "D = 1 (period 12)" in cli("diagnose", "x.csv").stdout
    drawn = {path.stem for path in tmp_path.glob("runs/*/*.png")}
    assert drawn == {"series", "decomposition", "correlograms"}


def test_init_never_overwrites_and_models_lists_defaults(cli, write):
    assert "study1_recipes" in cli("init").stdout
    assert "my_model.py" in cli("init", "plugin").stdout
    mine = write("ar1.yaml", "mine")
    cli("init", "ar1", status=2)
    assert mine.read_text() == "mine"
    assert "hidden_units           10" in cli("models").stdout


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
