"""A run's statistics, from real runs of cheap models."""

import numpy as np
import pandas as pd
import pytest
from statsmodels.stats.multitest import multipletests

import armabench
from armabench.api.report import report_runs
from tests.helpers import seasonal

WITH_ZERO = ["s0", "s1"]  # the largest, which a model on logs skips


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    out = tmp_path_factory.mktemp("tables")
    return lambda **config: armabench.run(config, out=out, jobs=1)


@pytest.fixture(scope="module")
def panels(run, tmp_path_factory):
    """Two runs that differ by one model's transform."""
    dates, frames = pd.date_range("2010-01-01", periods=60, freq="MS"), []
    for i in range(6):
        y = seasonal(60, seed=i) * (100 if f"s{i}" in WITH_ZERO else 1)
        y[[3, -1]] *= f"s{i}" not in WITH_ZERO
        frames.append(pd.DataFrame({"id": f"s{i}", "date": dates, "y": y}))
    path = tmp_path_factory.mktemp("panel") / "x.csv"
    pd.concat(frames).to_csv(path, index=False)
    return [
        run(
            name="panel",
            data={"type": "csv", "path": path},
            models={"theta": {"transform": transform}, "drift": {}},
            evaluation={"horizon": 3, "test": 6, "metric": "wape"},
        )
        for transform in (None, "log")
    ]


@pytest.fixture(scope="module")
def one_draw(run):
    return run(
        data={"type": "ar", "phi": 0.7, "T": 2000}, models=["fast_arima", "subset_ar", "drift"]
    )


def wape(results, model, leaving_out=()):
    rows = results.forecasts
    rows = rows[(rows["model"] == model) & ~rows["series"].isin(leaving_out)]
    return 100 * (rows["forecast"] - rows["actual"]).abs().sum() / rows["actual"].abs().sum()


def test_one_models_skips_do_not_change_the_others_sample(panels):
    plain, logged = (results.summary.set_index("model") for results in panels)
    assert logged.loc["theta", ["n", "skipped"]].tolist() == [4, 2]
    others, columns = plain.index.drop("theta"), ["n", "rmse", "mase", "wape", "rmse_low"]
    pd.testing.assert_frame_equal(logged.loc[others, columns], plain.loc[others, columns])
    assert "theta (4 of 6)" in repr(panels[1])


def test_wape_is_over_the_total_of_the_series_that_a_model_scored(panels):
    for model, found in panels[1].summary.set_index("model")["wape"].items():
        assert found == pytest.approx(wape(panels[1], model))


def test_a_pair_is_compared_on_shared_series_and_on_one_scale(panels):
    logged = panels[1]
    gain = 1 - wape(logged, "theta") / wape(logged, "seasonal_naive", WITH_ZERO)
    assert logged.verdict.startswith(f"theta has {gain:.0%} lower WAPE than seasonal_naive")
    assert "the 4 series that both finished" in logged.verdict


def test_horizons_leave_empty_what_the_summary_does(panels):
    summary, horizons = (
        pd.read_csv(panels[0].folder / f"{name}.csv") for name in ("summary", "horizons")
    )
    assert summary["mape"].isna().all()  # two series end on a zero, which only step 3 reaches
    assert horizons["mape"].isna().tolist() == (horizons["step"] == 3).tolist()
    means = horizons.groupby("model")["mae"].mean()[summary["model"]]
    np.testing.assert_allclose(means, summary["mae"])


def test_two_runs_are_set_against_each_other_on_the_series_that_both_scored(panels):
    _, page, found = report_runs([results.folder for results in panels])
    assert found.labels == ["transform=none", "transform=log"]
    assert found.configs.rows == [["models.theta.transform", "none", "log"]]
    _, model, _, _, before, after, *_, shared, left_out = found.moves.rows[0]
    assert (model, shared, left_out) == ("theta", "4", "2")
    expected = [wape(results, "theta", WITH_ZERO) for results in panels]
    assert [float(before), float(after)] == pytest.approx(expected, rel=1e-3)
    assert "theta was skipped on 2 of 6 cases" in found.lead[0]
    assert "that both scored (2 left out)" in found.lead[2]
    assert "Not every model finished every case" in page.read_text(encoding="utf-8")


def test_one_replicate_has_no_interval_and_its_verdict_tests_the_excess(one_draw):
    assert "95% interval" not in repr(one_draw)
    assert (
        ">95% interval<"
        not in (one_draw.folder / "report.html").read_text("utf-8").partition("Forecasts")[0]
    )
    assert one_draw.verdict.startswith("On this draw")
    excess = one_draw.summary.set_index("model")["excess_pct"]
    for pair in one_draw.comparisons.itertuples():
        assert pair.difference == pytest.approx(excess[pair.model_a] - excess[pair.model_b])


def test_the_oracles_pairs_are_left_out_of_the_holm_family(one_draw):
    tests = one_draw.comparisons.dropna(subset="p_value")
    oracle = (tests[["model_a", "model_b"]] == "oracle").any(axis=1)
    assert oracle.sum() == 4
    assert tests.loc[oracle, "p_holm"].isna().all()
    expected = multipletests(tests.loc[~oracle, "p_value"], method="holm")[1]
    np.testing.assert_allclose(tests.loc[~oracle, "p_holm"], expected)


def test_the_mean_rank_is_1_for_the_lowest_error(panels):
    wide = panels[0].scores.pivot(index="series", columns="model", values="mae")
    ranks = panels[0].summary.set_index("model")["mean_rank"].sort_index()
    np.testing.assert_allclose(ranks, wide.rank(axis=1).mean())


def test_an_expect_rule_holds_both_of_its_bounds(run):
    rules = {"mean": {"rmse": {"min": 5}, "mae": {"max": 0.1}, "mse": {"min": 0.5, "max": 2}}}
    broken = run(data={"type": "white_noise", "T": 500}, models=["mean"], expect=rules).broken_rules
    assert [rule.partition("should be ")[2] for rule in broken] == ["at least 5", "at most 0.1"]
