"""`forecast` and `score`, and the files that they may write."""

import io
import json
import stat

import numpy as np
import pandas as pd
import pytest

from tests.fixtures.running import run, shop
from tests.helpers import PLUGINS, monthly_csv, seasonal

KEYS = ["--id", "store", "--id", "sku", "--value", "units"]
CYCLE = [1.0, 5, 9] * 20


def table(done):
    return pd.read_csv(io.StringIO(done.stdout))


@pytest.fixture
def cycle_run(call, write, tmp_path):
    write("x.csv", monthly_csv(CYCLE))
    write("mine.py", PLUGINS.read_text())
    config = (
        "data: {type: csv, path: x.csv}\nmodels: {level: {type: mean}, own: {type: 'mine.py:Last'}}"
    )
    run(write("a.yaml", config), tmp_path / "runs")
    return "runs/latest"


def test_forecast_goes_on_past_a_short_series(call, write, tmp_path):
    long = pd.read_csv(io.StringIO(monthly_csv(seasonal()))).assign(id="=long")
    write("x.csv", pd.concat([long, long.tail(3).assign(id="short")]).to_csv(index=False))
    ets = ["forecast", "x.csv", "--model", "ets", "--horizon", 12]
    done = call(*ets, "--plot", "fan.png", status=1)
    assert "short skipped: " in done.stderr
    found = table(done)
    assert ",".join(found) == "series,time,forecast,lower_80,upper_80,lower_95,upper_95"
    assert found.iloc[0, :2].tolist() == ["'=long", "2009-01-01"]
    assert np.abs(found["forecast"] - seasonal(108)[96:]).mean() < 4
    assert (tmp_path / "fan.png").read_bytes().startswith(b"\x89PNG")
    assert "no series" in call(*ets, "--end", "2001-03", status=2).stderr


def test_a_discontinued_item_without_a_plan_holds_up_no_other(call, write):
    whole = shop(51)
    gone = (whole["store"] == "A") & (whole["sku"] == 1) & (whole["date"] >= "2021")
    rows = whole.assign(units=whole["units"].mask(whole["date"] >= "2022"))[~gone]
    write("x.csv", rows.to_csv(index=False))
    asked = ["--horizon", 3, *KEYS, "--known", "price", "--model", "fast_arima"]
    done = call("forecast", "x.csv", *asked)
    assert "A / 1 skipped: it ended earlier" in done.stderr
    assert len(table(done)) == rows["units"].isna().sum()


def test_known_columns_come_from_blank_rows_or_from_another_file(call, write):
    whole = shop(51)
    later = whole["date"] >= "2022"
    write("x.csv", whole[~later].to_csv(index=False))
    write("prices.csv", whole[later].drop(columns="units").to_csv(index=False))
    write("both.csv", whole.assign(units=whole["units"].mask(later)).to_csv(index=False))
    asked = ["--horizon", 3, *KEYS, "--known", "price", "--model", "fast_arima"]
    assert "for A / 1 on 2022-01-01" in call("forecast", "x.csv", *asked, status=2).stderr
    found = table(call("forecast", "x.csv", *asked, "--future", "prices.csv"))
    pd.testing.assert_frame_equal(found, table(call("forecast", "both.csv", *asked)))
    assert found[["store", "sku"]].equals(whole[later][["store", "sku"]].reset_index(drop=True))
    assert np.abs(found["forecast"] - whole["units"][later].to_numpy()).mean() < 1.5
    refusal = call(
        "forecast", "x.csv", *asked, "--future", "prices.csv", "-o", "prices.csv", status=2
    )
    assert "is the input" in refusal.stderr


def test_a_run_forecasts_from_its_file_as_it_is_now(call, write, cycle_run):
    def forecast(*arguments):
        done = call("forecast", cycle_run, "--horizon", 2, *arguments)
        return table(done)["time"][0], table(done)["forecast"].tolist(), done.stderr

    *found, said = forecast()
    assert found == ["2006-01-01", [1, 5]]
    assert "seasonal_naive, the best" in said
    assert "has changed" not in said
    data = write("x.csv", monthly_csv([*CYCLE, 2]))
    *found, said = forecast()
    assert found == ["2006-02-01", [5, 9]]
    assert "has changed since the run: 1 point more" in said
    assert forecast("--model", "level")[1] == pytest.approx([np.mean([*CYCLE, 2])] * 2)
    assert forecast("--model", "naive", "--data", write("y.csv", monthly_csv([3, 4, 7])))[1] == [
        7,
        7,
    ]
    data.unlink()
    *found, said = forecast()
    assert found == ["2006-01-01", [1, 5]]
    assert "is gone" in said
    refusal = call("forecast", cycle_run, "--horizon", 1, "--model", "levl", status=2)
    assert "Did you mean level?" in refusal.stderr


def test_a_sweep_of_one_data_set_forecasts_with_its_best_cell(call, write, tmp_path):
    write("x.csv", monthly_csv([1.0, 5, 9, 2, 7] * 12))
    config = "data: {type: csv, path: x.csv}\nmodels: [drift]\nsweep: {data.period: [4, 5, 6]}"
    run(write("a.yaml", config), tmp_path)
    done = call("forecast", "latest", "--horizon", 3)
    assert "where data.period = 5" in done.stderr
    assert table(done)["forecast"].tolist() == [1, 5, 9]
    run(
        {"data": {"type": "white_noise"}, "models": ["drift"], "sweep": {"data.T": [50, 60]}},
        tmp_path,
    )
    assert "no cell is the best" in call("forecast", "latest", "--horizon", 1, status=2).stderr


@pytest.mark.parametrize("suffix", ["csv", "xlsx", "parquet"])
def test_a_saved_forecast_is_scored_once_its_dates_have_come(call, write, suffix):
    write("x.csv", shop(48).to_csv(index=False))
    call("forecast", "x.csv", "--horizon", 3, *KEYS, "--model", "naive", "-o", f"f.{suffix}")
    assert "no value yet" in call("score", f"f.{suffix}", "x.csv", *KEYS, status=2).stderr
    write("x.csv", shop(50).to_csv(index=False))
    found = json.loads(call("score", f"f.{suffix}", "x.csv", *KEYS, "--json").stdout)
    units = shop(50)["units"].to_numpy().reshape(4, 50)
    errors = np.abs(units[:, 48:] - units[:, [47]])
    assert [row["mae"] for row in found["by_series"]] == pytest.approx(errors.mean(axis=1))
    assert [row["mae"] for row in found["by_step"]] == pytest.approx(errors.mean(axis=0))
    assert "8 of 12 forecasts" in found["sentence"]


def test_a_page_is_written_and_is_not_scored(call, write, tmp_path):
    write("x.csv", monthly_csv(CYCLE))
    call("forecast", "x.csv", "--horizon", 3, "--model", "naive", "-o", "f.html")
    assert "Forecast of x.csv" in (tmp_path / "f.html").read_text()
    assert "is a page" in call("score", "f.html", "x.csv", status=2).stderr


def test_no_output_replaces_an_input(call, tmp_path, cycle_run):
    (tmp_path / "soft.csv").symlink_to("x.csv")
    (tmp_path / "hard.csv").hardlink_to(tmp_path / "x.csv")
    named = ["x.csv", "soft.csv", "hard.csv", "a.yaml", "mine.py"]
    own = [f"{cycle_run}/{name}" for name in ("results.sqlite", "config.yaml", "resolved.yaml")]
    before = {name: (tmp_path / name).read_bytes() for name in named + own}
    for command, targets in (
        (["simulate", "a.yaml"], named),
        (["forecast", cycle_run, "--horizon", 1], named + own),
        (["forecast", "x.csv", "--horizon", 1, "--model", "mine.py:Last"], ["soft.csv", "mine.py"]),
    ):
        for target in targets:
            assert "is the input" in call(*command, "-o", target, status=2).stderr
    assert before == {name: (tmp_path / name).read_bytes() for name in before}


def test_a_replaced_file_keeps_its_mode_and_a_read_only_one_is_refused(call, write):
    write("a.yaml", "data: {type: white_noise, T: 50}\nmodels: [naive]")
    (target := write("out.csv", "old")).chmod(0o444)
    assert "read-only" in call("simulate", "a.yaml", "-o", target, status=2).stderr
    assert target.read_text() == "old"
    target.chmod(0o640)
    call("simulate", "a.yaml", "-o", target)
    assert target.read_text().startswith("series,")
    assert stat.S_IMODE(target.stat().st_mode) == 0o640


def test_control_characters_in_names_never_reach_the_terminal(call, write):
    name = "a\x9b2J\u202eb\x1b[0m"
    frame = shop().assign(store=lambda f: f["store"] + name).drop(columns="price")
    write("x.csv", frame.rename(columns={"units": name}).to_csv(index=False))
    config = {"data": {"type": "csv", "path": "x.csv", "id": ["store", "sku"]}, "models": {name: {"type": "drift"}}}  # fmt: skip
    write("a.yaml", json.dumps(config))
    keys = KEYS[:4]
    call(
        "forecast",
        "x.csv",
        "--horizon",
        1,
        "--model",
        "naive",
        "--end",
        "2020",
        *keys,
        "-o",
        "f.parquet",
    )
    for done in (
        call("run", "a.yaml"),
        *(
            call("report", "runs/latest", "--format", form)
            for form in ("markdown", "latex", "json")
        ),
        call("check", "a.yaml"),
        call("score", "f.parquet", "x.csv", *keys),
        scored := call("score", "f.parquet", "x.csv", *keys, "--json"),
        call("diagnose", "x.csv", *keys, "--series", "none", status=2),
    ):
        assert "2J" in done.stdout + done.stderr
        assert not set("\x9b\u202e\x1b") & set(done.stdout + done.stderr)
    assert json.loads(scored.stdout)["by_series"][0]["series"] == f"A{name} / 1"
