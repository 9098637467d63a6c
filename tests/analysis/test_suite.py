"""The standard suite: its scores, what skipping earns, its references, and its page."""

import numpy as np
import pandas as pd
import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

import armabench
from armabench import InputError, SkipTask
from armabench.analysis.ranking import headline_table
from armabench.analysis.suite.efficiency import Losses, geometric_mean, with_ends
from armabench.analysis.suite.references import SEED, read_references
from armabench.api.report import report_runs
from armabench.api.suite import suite_config
from armabench.config import suite as definition
from armabench.config.suite import standard
from armabench.core.seeds import canonical, fingerprint
from armabench.models import MODELS
from armabench.models.compose.assembly import traits_of
from armabench.store.reader import open_reader
from benchmarks.references import BLOCKS
from tests.fixtures.running import run, without_workers
from tests.helpers import PLUGINS, ROOT

STALE = "the reference results are stale; run: python -m benchmarks.references"


def losses_of(rng, tasks=6, replicates=10, size=30.0):
    draw = lambda scale: scale * rng.exponential(size=(tasks, 2, replicates))  # noqa: E731
    names = [f"task {i}" for i in range(tasks)]
    return Losses(
        int(rng.integers(1000)),
        names,
        np.ones((tasks, 2, replicates)),
        draw(100.0),
        {"own": draw(size)},
    )


@given(
    seed=st.integers(0, 10_000), size=st.sampled_from([10.0, 100.0, 1000.0]), share=st.floats(0, 1)
)
def test_no_way_of_skipping_raises_a_score(seed, size, share):
    losses = losses_of(rng := np.random.default_rng(seed), size=size)
    own = losses.models["own"]
    honest = geometric_mean(losses.credited(own))[:, 0]
    for skipped in (
        rng.random(own.shape) < share,
        own > np.quantile(own, share),
        own > losses.baseline,
    ):
        assert (
            geometric_mean(losses.credited(np.where(skipped, np.nan, own)))[:, 0] <= honest
        ).all()


def test_the_interval_covers_the_true_efficiency():
    rng, covered = np.random.default_rng(0), 0
    for _ in range(100):
        losses = losses_of(rng, tasks=8, replicates=20)
        found = with_ends(geometric_mean(losses.efficiencies(losses.models["own"])))
        covered += found["efficiency_low"] < 100 / 1.3 < found["efficiency_high"]
    assert 88 <= covered <= 99


class Fussy:
    """Skips the shortest series, forecasts wildly on seasonal ones, and gives no intervals."""

    def fit(self, history, context):
        if len(history) == 30:
            raise SkipTask("too short")
        return self

    def forecast(self, history, horizon, levels):
        return np.full(horizon, history.values[-1] + 1000 * (history.period > 1))


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    models = {"theta": None, "own <b>": Fussy, "ets": {"trend": "none"}}
    return armabench.suite(
        models, quick=True, tag="Few points", out=tmp_path_factory.mktemp("suite"), jobs=1
    )


def test_a_tag_is_the_geometric_mean_of_its_tasks_efficiencies(results):
    excess = results.summary.query("model == 'theta'")["excess_pct"]
    table = pd.read_csv(results.folder / "suite.csv").set_index(["model", "tag"])
    assert len(excess) == 3 and set(table.loc["theta"].index) == {"all", "few-points"}
    own = results.suite_tasks.query("model == 'theta'")["efficiency"]
    np.testing.assert_allclose(own, 100 / (1 + excess / 100))
    best = np.maximum(
        own.to_numpy(), results.suite_tasks.query("model == 'baseline'")["efficiency"]
    )
    assert table.loc[("theta", "all"), "efficiency"] == pytest.approx(best.prod() ** (1 / 3))
    assert (table["efficiency_low"] < table["efficiency_high"]).all()


def test_what_a_model_skips_or_spoils_counts_as_the_baseline_and_is_listed(results):
    overall = results.suite.query("tag == 'all'").set_index("model")
    assert overall.loc["own <b>", "crps_efficiency"] == overall.loc["baseline", "crps_efficiency"]
    assert overall.loc["own <b>", "efficiency"] == pytest.approx(
        overall.loc["baseline", "efficiency"]
    )
    assert (
        "own <b> is given the baseline's score on 1 task (skipped or failed): thirty-points"
        in repr(results)
    )
    assert "(below the baseline): eight-years" in repr(results)


def test_references_stand_beside_the_run_on_the_same_draws(results):
    sources = results.suite.drop_duplicates("model").set_index("model")["source"]
    assert dict(sources[["theta", "ets", "ets (reference)", "chronos-2"]]) == {
        "theta": "run", "ets": "run", "ets (reference)": "reference", "chronos-2": "reference",
    }  # fmt: skip
    assert "theta (reference)" not in sources
    tests = results.suite_comparisons.query("tag == 'all' and model_a == 'ets'").set_index(
        "model_b"
    )
    overall = results.suite.query("tag == 'all'").set_index("model")
    gap = overall.loc["ets", "efficiency"] - overall.loc["chronos-2", "efficiency"]
    assert tests.loc["chronos-2", "efficiency"] == pytest.approx(gap)
    width = lambda row: row["efficiency_high"] - row["efficiency_low"]  # noqa: E731
    assert width(tests.loc["ets (reference)"]) < width(
        overall.loc["ets"]
    )  # as only pairing can make it


def test_the_page_leads_with_the_score_and_the_resolved_config_repeats_the_run(
    results, tmp_path, monkeypatch
):
    page = (results.folder / "report.html").read_text()
    assert page.index("<h2>Score") < page.index("<h2>Profile") < page.index("<h2>Choose a task")
    assert (
        "own &lt;b&gt;" in page
        and "own <b>" not in page
        and "was trained on most of these families" in page
    )
    without_workers(monkeypatch)
    resolved = yaml.safe_load((results.folder / "resolved.yaml").read_text()) | {
        "models": ["theta"]
    }
    again, fresh = (
        run(resolved | {"seed": seed}, tmp_path).suite.query("model == 'theta'") for seed in (0, 1)
    )
    assert list(again["efficiency"]) == list(results.suite.query("model == 'theta'")["efficiency"])
    assert set(again["efficiency"]).isdisjoint(fresh["efficiency"])


def test_an_oracle_never_competes_and_two_runs_stand_side_by_side(results, tmp_path, monkeypatch):
    without_workers(monkeypatch)
    other = run(suite_config(["oracle", "mine=theta"], ["few-points"], 0, quick=True), tmp_path)
    assert other.verdict.startswith("mine has") and "oracle" not in other.verdict
    assert "theta" not in set(other.suite["model"])  # that reference is the run's own model
    table = headline_table(report_runs([results.folder, other.folder]).digests, None)
    scores = {row[0].rpartition(": ")[2]: row[1] for row in table.rows}
    assert len(table.rows) == 5 and scores["mine"] == scores["theta"] != scores["oracle"] == "100.0"


def test_models_are_named_as_they_were_given():
    module = f"{PLUGINS.with_name('modules.py')}:Flat"
    given = [
        "ets",
        "{type: lstm, layers: 2, pretrain: true}",
        f"{PLUGINS}:Last",
        f"mine={module}",
        Fussy,
    ]
    models = suite_config(given, [], 0, quick=True)["models"]
    assert list(models) == ["ets", "lstm layers=2 pretrain", "Last", "mine", "Fussy"]
    assert models["mine"] == {"type": "network", "module": module}


@pytest.mark.parametrize(
    ("models", "keys", "message"),
    [
        (["theta"], {"tag": "season"}, "The tags are short-memory"),
        (["theta", "theta"], {}, "two models are called theta"),
        (["thetta"], {}, "thetta is not a type"),
        ([], {}, "give a model"),
        (["baseline=theta"], {}, "names a row of the suite's own"),
        (["theta"], {"overrides": "data.T=50"}, "frozen tasks"),
        (["theta"], {"overrides": "suite.version=9"}, "has version 1"),
    ],
)
def test_a_mistake_is_named(tmp_path, models, keys, message):
    with pytest.raises(InputError, match=message):
        armabench.suite(*models, out=tmp_path, **keys)


def test_the_tasks_are_frozen_under_their_version():
    version, replicates, tasks = standard()
    assert (version, fingerprint(canonical([replicates, tasks]).encode())[:12]) == (
        1,
        "99e9cd60280f",
    )
    assert all(len([t for t in tasks.values() if tag in t.tags]) >= 2 for tag in standard().tags)
    assert {tag for task in tasks.values() for tag in task.tags} == set(standard().tags)


def test_the_references_are_of_these_tasks_and_these_revisions():
    version, losses, about = read_references()
    assert (version, losses.seed, losses.tasks) == (
        standard().version,
        SEED,
        list(standard().tasks),
    ), STALE
    assert {label: own["block"] for label, own in about.items()} == BLOCKS, STALE
    for label, block in BLOCKS.items():
        assert about[label]["revisions"] == traits_of(MODELS.build(block)).revisions, STALE


def first_replicates(labels, tags, tmp_path):
    config = suite_config([{label: BLOCKS[label] for label in labels}], tags, SEED, quick=False)
    with open_reader(run(config, tmp_path).folder) as reader:
        found = Losses.of_run(reader)
    return found, read_references().losses.cut(found.tasks, 1)


def test_running_a_replicate_again_gives_the_references(tmp_path, monkeypatch):
    without_workers(monkeypatch)
    monkeypatch.setattr(definition.Suite, "replicates", 1)
    found, shipped = first_replicates(["subset_ar", "simnet"], [], tmp_path)
    np.testing.assert_allclose(
        [found.divisors, found.baseline],
        [shipped.divisors, shipped.baseline],
        rtol=1e-3,
        atol=1e-6,
        err_msg=STALE,
    )
    # A network's training magnifies a processor's rounding, so its revision has to vouch for it.
    others = [label for label in BLOCKS if label not in ("chronos-2", "lstm", "mlp")]
    runs = [(found, shipped), first_replicates(others, ["few-points"], tmp_path)]
    for found, shipped in runs:
        for label, own in found.models.items():
            loose = label in ("fast_arima posterior", "fitted_oracle")  # sampling does so a little
            roots = [np.sqrt(np.abs(table[:, 0])) for table in (own, shipped.models[label])]
            np.testing.assert_allclose(
                *roots, rtol=0.02, atol=1.5 if loose else 0.05, err_msg=f"{label}: {STALE}"
            )


def test_the_manual_has_the_references_scores():
    losses, text = read_references().losses, (ROOT / "docs/suite.md").read_text()
    for label in losses.models.keys() - {"fitted_oracle"}:
        score = geometric_mean(losses.credited(losses.models[label]))[0, 0]
        assert f"| `{label}` | {score:.1f} " in text
