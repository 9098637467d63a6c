"""The commands that run no experiment."""

import subprocess
import sys

import pytest

from tests.fixtures.running import run, shop
from tests.helpers import PLUGINS, ROOT, monthly_csv, seasonal

PANEL = "data: {type: csv, path: x.csv, id: [store, sku], value: units, past: [price]}\n"


def test_check_counts_the_work(call):
    assert "that is 12 fits" in call("check", ROOT / "configs/plugin.yaml").stdout


@pytest.mark.parametrize(
    ("model", "status"),
    [("Pooled'", 0), ("UsesPastColumn'", 0), ("UsesPastColumn', ahead: 1", 1), ("StoresTheMean'", 1),
     ("PeeksForIntervals'", 1), ("ReadsOthersFutures'", 1)],
)  # fmt: skip
def test_check_and_run_agree_on_which_plug_ins_leak(call, write, tmp_path, model, status):
    write("x.csv", shop().to_csv(index=False))
    # A copy for each command, since a module keeps its state for as long as the process lives.
    for name in ("checked", "ran"):
        write(f"{name}.py", PLUGINS.read_text())
        write(f"{name}.yaml", PANEL + f"models: {{m: {{type: '{name}.py:{model}}}}}")
    done = call("check", "checked.yaml", status=status)
    assert ("m fails: look-ahead" in done.stderr) == bool(status)
    assert ("m keeps the contract" in done.stdout) != bool(status)
    scores = run(tmp_path / "ran.yaml", tmp_path).scores.query("model == 'm'")
    assert scores["message"].str.startswith("look-ahead").tolist() == [bool(status)] * 4


@pytest.mark.parametrize(
    ("process", "status"),
    [("DrawsInSimulate'", 0), ("DrawsInConstructor'", 0), ("Ar1', claimed: 0", 1)],
)
def test_check_tries_the_instance_that_simulated(call, write, process, status):
    write("a.yaml", f"data: {{type: '{PLUGINS}:{process}, T: 2000}}\nmodels: [drift]")
    assert ("not optimal" in call("check", "a.yaml", status=status).stderr) == bool(status)


def test_two_runs_are_reported_by_what_differs(call, write, tmp_path):
    write("x.csv", monthly_csv(seasonal()))
    config = {"data": {"type": "csv", "path": "x.csv"}}
    folders = [
        run(config | {"models": {"drift": options}}, tmp_path).folder
        for options in ({}, {"transform": "log"})
    ]
    assert "models.drift.transform" in call("report", *folders).stdout.partition("\n")[0]
    assert len(list(tmp_path.glob("*-vs-*.html"))) == 1


def test_diagnose_prints_its_findings_and_draws_them(call, write, tmp_path):
    write("x.csv", monthly_csv(seasonal()))
    assert "D = 1 (period 12)" in call("diagnose", "x.csv").stdout
    drawn = {path.stem for path in tmp_path.glob("runs/*/*.png")}
    assert drawn == {"series", "decomposition", "correlograms"}


def test_init_never_overwrites_and_models_lists_defaults(call, write):
    assert "study1_recipes" in call("init").stdout
    assert "my_model.py" in call("init", "plugin").stdout
    mine = write("ar1.yaml", "mine")
    call("init", "ar1", status=2)
    assert mine.read_text() == "mine"
    assert "combine                mean" in call("models").stdout


def test_init_retail_brings_the_script_that_makes_its_data(call):
    assert "python make_retail.py, then armabench run retail.yaml" in call("init", "retail").stderr
    subprocess.run([sys.executable, "make_retail.py"], check=True)
    assert "30 series" in call("check", "retail.yaml").stdout


def test_a_skip_is_told_once_with_the_runs_that_have_it(call, write, tmp_path):
    write(
        "x.csv", shop().query("store == 'A' or sku == 1 or date >= '2021-10'").to_csv(index=False)
    )
    for name in ("one", "two"):
        write(f"{name}.yaml", PANEL + "models: [drift]")
    folders = [run(tmp_path / f"{name}.yaml", tmp_path).folder for name in ("one", "two")]
    (line,) = (x for x in call("report", *folders).stderr.splitlines() if "skipped on" in x)
    assert line.startswith("one, two: drift, naive, seasonal_naive skipped on B / 2")


def test_a_file_without_a_type_is_told_which(call, write):
    write("a.yaml", "data: {path: x.xlsx}\nmodels: [drift]")
    assert "Add type: csv" in call("check", "a.yaml", status=2).stderr


def test_a_panels_notes_name_a_series_and_are_not_repeated_for_each(call, write):
    lengths = {"a": 3, "b": 4, "c": 5, "d": 20, "e": 20}
    rows = [f"{name},{2020 - t},{9 + t % 3}" for name, n in lengths.items() for t in range(n)]
    write("x.csv", "\n".join(["id,year,y", *rows]))
    said = call("forecast", "x.csv", "--horizon", 1).stderr.splitlines()
    assert [line.split(": ")[0] for line in said if line.startswith("Note on")] == [
        "Note on a, and with other figures on 2 more",
        "Note on 2 series",
    ]
