"""The Python interface: DataFrames in and out, and classes that no file holds."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import armabench
from armabench.core import plugins
from tests.fixtures.running import plugin, run, shop, without_workers
from tests.helpers import seasonal, without_times

KEYS = {"id": ["store", "sku"], "value": "units"}
MONTHS = pd.date_range("2001-01-01", periods=96, freq="MS")


@pytest.fixture(autouse=True)
def _here(monkeypatch):
    without_workers(monkeypatch)


def constant(value):
    class Constant:
        held = np.array([value])  # no plain constant, so no fingerprint sees it

        def fit(self, history, context):
            return self

        def forecast(self, history, horizon, levels):
            return np.full(horizon, self.held[0])

    return Constant


def test_a_frame_gives_what_its_file_gives_and_is_left_alone(tmp_path):
    frame = shop()
    frame.to_csv(tmp_path / "x.csv", index=False)
    found, read = (
        armabench.forecast(s, 3, model="theta", **KEYS) for s in (frame, tmp_path / "x.csv")
    )
    np.testing.assert_array_equal(found["forecast"], read["forecast"])
    assert list(found)[:4] == ["series", "store", "sku", "time"]
    assert found["sku"].dtype == frame["sku"].dtype
    pd.testing.assert_frame_equal(frame, shop())


@pytest.mark.parametrize(
    "times",
    [
        MONTHS.as_unit("s"),
        MONTHS.as_unit("ns"),
        MONTHS.to_period("M"),
        pd.Index(MONTHS.date),
        pd.date_range("2021-03-24", periods=96, freq="h", tz="Europe/Berlin"),
        pd.date_range("2021-03-24", periods=96, freq="h", tz="UTC"),
        pd.date_range("2021-03-24", periods=96, freq="2h", tz="Europe/Berlin"),
        pd.RangeIndex(5, 101),
    ],
    ids=lambda times: str(times.dtype),
)
def test_dates_and_ids_come_back_with_their_types(tmp_path, times):
    whole = pd.concat(pd.DataFrame({"unique_id": n, "ds": times, "y": seasonal()}) for n in (7, 10))
    found = armabench.forecast(whole.drop([94, 95]), 2, model="naive")
    tested = run(
        {"data": whole, "models": ["naive"], "evaluation": {"test": 2}}, tmp_path
    ).forecasts
    for table in (found, tested.query("model == 'naive'")):
        assert table["series"].tolist() == [7, 7, 10, 10]
        assert table["time"].dtype == whole["ds"].dtype
        assert table["time"].tolist() == list(times[94:]) * 2


def test_a_series_is_forecast_diagnosed_and_scored(tmp_path):
    series = pd.Series(seasonal(), MONTHS, name="sales")
    found = armabench.forecast(series[:90], 6)
    assert found["time"].tolist() == MONTHS[90:].tolist()
    error = np.abs(found["forecast"].to_numpy() - series[90:]).mean()
    assert error < 4
    assert armabench.score(found, series).by_series["mae"].tolist() == pytest.approx([error])
    assert "period 12" in " ".join(armabench.diagnose(series, out=tmp_path)["sales"].findings)


def test_a_run_on_a_frame_repeats_and_forecasts_from_its_folder(tmp_path):
    whole = shop(51)
    later = whole["date"] >= "2022"
    frame = whole.assign(units=whole["units"].mask(later))
    config = {"data": {"frame": frame, **KEYS, "known": ["price"]}, "models": ["fast_arima"]}
    results = armabench.run(config, out=tmp_path)
    assert results.summary["model"][0] == "fast_arima"
    assert results.verdict in repr(results)
    assert "<table>" in results._repr_html_()
    again = run(results.folder / "resolved.yaml", tmp_path)
    pd.testing.assert_frame_equal(without_times(again.summary), without_times(results.summary))
    direct = armabench.forecast(frame, 3, model="fast_arima", known=["price"], **KEYS)
    pd.testing.assert_frame_equal(armabench.forecast(results.folder, 3), direct)
    newer = armabench.forecast(results.folder, 1, model="naive", data=whole)
    assert newer["forecast"].tolist() == whole["units"][50::51].tolist()


def test_a_fit_across_series_stops_before_the_earliest_origin_unless_they_are_unrelated(tmp_path):
    frame = shop().query("store == 'A' or date < '2021'")

    def seen(**keys):
        config = {"data": {"frame": frame, **KEYS, **keys}, "models": {"m": plugin("Pooled")}}
        scores = run(config | {"evaluation": {"test": 14}}, tmp_path).scores
        return set(scores.query("model == 'm'")["fitted"])

    assert seen() == {"to 2020-10-01"}
    frame = shop().query("store == 'A' and sku == 1 or date < '2021'")
    assert seen() == {"to 2019-10-01"}
    assert seen(align="ends") == {"to 2020-10-01"}


def test_classes_that_look_alike_stay_apart(tmp_path):
    models = {"one": constant(1), "two": {"type": constant(2)}}
    forecasts = run({"data": pd.Series(seasonal(), MONTHS), "models": models}, tmp_path).forecasts
    assert forecasts.groupby("model")["forecast"].mean()[["one", "two"]].tolist() == [1, 2]


SOURCE = """
WEIGHT = 1
def helper(values): return values[-1]
class Mine:
    lags = [1]
    @staticmethod
    def shift(): return 0
    def fit(self, history, context): raise RuntimeError
    def forecast(self, history, horizon, levels): return WEIGHT * helper(history.values)
"""


def defined(source):
    exec(source, names := {"__name__": "__main__"})
    return names["Mine"]


def test_resume_asks_for_a_class_again_and_only_takes_it_unchanged(tmp_path, monkeypatch):
    config = {"data": {"type": "white_noise", "T": 50}, "models": [defined(SOURCE)]}
    folder = run(config, tmp_path).folder
    edits = [
        ("WEIGHT = 1", "WEIGHT = 2"),
        ("[-1]", "[-2]"),
        ("[1]", "[2]"),
        ("return 0", "return 1"),
    ]
    for classes in ([], *([defined(SOURCE.replace(*edit))] for edit in edits)):
        monkeypatch.setattr(plugins, "_given", {})
        with pytest.raises(armabench.InputError, match=r"classes=\[Mine\]"):
            armabench.resume(folder, classes=classes, retry_failed=True)
    results = armabench.resume(folder, classes=[defined(f"\n\n{SOURCE}")], retry_failed=True)
    assert results.scores["message"][0].startswith("RuntimeError")


def test_a_scripts_class_reaches_the_workers_without_a_main_guard(write, tmp_path):
    script = """
        import numpy as np, pandas as pd, armabench
        print("started")
        FACTOR = 2
        class Twice:
            def fit_panel(self, panel, context):
                self.size = len(panel)
                return self
            def fit(self, history, context):
                return self
            def forecast(self, history, horizon, levels):
                return np.full(horizon, FACTOR * history.values[-1] + self.size)
        frame = pd.DataFrame({"unique_id": list("aaabbb"), "ds": [1, 2, 3] * 2, "y": range(6)})
        print(armabench.forecast(frame, 1, model=Twice, jobs=2)["forecast"].tolist())
    """
    done = subprocess.run([sys.executable, write("s.py", script)], capture_output=True, text=True)
    assert done.stdout == "started\n[6.0, 12.0]\n", done.stderr


@pytest.mark.parametrize(
    ("attempt", "message"),
    [
        (lambda: armabench.forecast({1, 2, 3}, 1), "not a set"),
        (lambda: armabench.forecast(shop(), 0, **KEYS), "horizon must be at least 1"),
        (lambda: armabench.forecast(shop(), 1, valeu="units"), "Did you mean value"),
        (lambda: armabench.forecast(shop(), 1, levels=[95, 95.0000001]), "must differ"),
        (lambda: armabench.forecast(shop(), 1, model=constant(1)()), "give its class"),
        (lambda: armabench.forecast(shop(), 1, model=np.mean), "a type"),
        (lambda: armabench.forecast(shop(), 1, jobs=1.5), "jobs"),
        (lambda: armabench.forecast(shop(), 1, data=shop()), "no run"),
        (lambda: armabench.forecast(pd.DataFrame(), 1), "the DataFrame"),
        (lambda: armabench.run(shop()), "a path or a dict"),
        (lambda: armabench.run({"data": shop(), "models": [constant(1), constant(2)]}), "a label each"),
        (lambda: armabench.run({"data": np.ones((9, 2)), "models": ["naive"]}), "must be one series"),
        (lambda: armabench.score(shop(), shop()), "series, time and forecast"),
        (lambda: armabench.load("nowhere"), "is not a run"),
    ],
)  # fmt: skip
def test_bad_input_says_what_to_do(attempt, message):
    with pytest.raises(armabench.InputError, match=message):
        attempt()


def test_a_run_gives_ids_their_own_types(tmp_path):
    frame = shop().astype({"store": pd.CategoricalDtype(list("CBA"), ordered=True), "sku": "int16"})
    results = run({"data": {"frame": frame, **KEYS}, "models": ["naive"]}, tmp_path)
    for table in (results.scores, results.forecasts, armabench.forecast(results.folder, 1)):
        assert table.dtypes[KEYS["id"]].tolist() == frame.dtypes[KEYS["id"]].tolist()
        assert (table["store"].astype(str) == table["series"].str[0]).all()


@pytest.mark.parametrize(
    ("test", "reason"),
    [(12, "has 3 points and needs at least 16: 12 to test"), (0.25, "0 of its 3 points before")],
)
def test_a_late_series_is_told_what_it_really_needs(tmp_path, test, reason):
    frame = shop().query("store == 'A' or date >= '2021-10'")
    config = {"data": {"frame": frame, **KEYS}, "models": ["naive"], "evaluation": {"test": test}}
    messages = run(config, tmp_path).scores.query("store == 'B'")["message"]
    assert messages.str.contains(reason).tolist() == [True] * 4


def test_quantiles_are_columns_of_their_own():
    series, model = pd.Series(seasonal(), MONTHS), {"type": "drift", "transform": "log"}
    found = armabench.forecast(series, 3, model=model, quantiles=[0.5, 0.9, 0.5])
    assert list(found)[-3:] == ["upper_95", "q_0.5", "q_0.9"]
    np.testing.assert_allclose(found["q_0.9"], found["upper_80"])
    np.testing.assert_allclose(found["q_0.5"], np.sqrt(found["lower_80"] * found["upper_80"]))
    with pytest.raises(armabench.InputError, match=r"quantiles.* less than 1"):
        armabench.forecast(series, 3, quantiles=95)
