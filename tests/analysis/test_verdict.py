import math

import pytest

from armabench.analysis.comparisons import PAIRED, WITHIN
from armabench.analysis.verdict import Contender, PairTest, Verdict, judge, overall
from armabench.evaluation.scheme import Scheme
from armabench.store.reader import StoredCell

REAL = StoredCell({}, Scheme(), simulated=False, several_series=False)
SIMULATED = StoredCell({}, Scheme(), simulated=True, several_series=False)


def verdict(cell, score, p, test=WITHIN, n=30, seeded=()):
    ranked = [Contender("a", score, score, 1), Contender("b", 1.0, 1.0, 1)]
    return judge(cell, ranked, PairTest(test, n, score - 1, p, 0.6, score, 1.0), set(seeded))


@pytest.mark.parametrize(
    ("rmse", "p", "seeded", "ending"),
    [
        (0.91, 0.17, "", "a has 9% lower RMSE than b; with 30 forecasts that could be chance (p = 0.17)."),
        (0.91, 0.01, "a", "that is unlikely to be chance (p = 0.01)."),
        (0.99, 0.01, "", "that is unlikely to be chance (p = 0.01)."),
        (0.99, 0.01, "b", "could come from the seed, so set more replicates."),
        (0.91, math.nan, "", "30 forecasts cannot show whether that is chance."),
        (1.0, math.nan, "", "a and b forecast equally well."),
    ],
)  # fmt: skip
def test_the_verdict_claims_no_more_than_the_test_shows(rmse, p, seeded, ending):
    found = verdict(REAL, rmse, p, seeded=seeded)
    assert found.sentence.endswith(ending)
    assert found.clear == ("unlikely" in ending)


def test_a_withheld_test_says_what_would_be_enough():
    cell = StoredCell({}, Scheme(horizon=12), simulated=False, several_series=False, length=171)
    sentence = verdict(cell, 0.9, math.nan, n=25).sentence
    assert sentence.endswith("For a test, set test to 71 or more.")
    assert len(cell.scheme.origins(100, 171)) == 60


def test_only_replicates_let_the_verdict_speak_of_the_process():
    assert verdict(SIMULATED, 0.5, 0.01).sentence.startswith("On this draw, a is closest")
    assert verdict(SIMULATED, 0.5, 0.01, PAIRED, 5).sentence.startswith("a is closest")


@pytest.mark.parametrize(("key", "named"), [("evaluation.window", True), ("data.path", False)])
def test_the_best_cell_is_named_only_where_cells_forecast_the_same_outcomes(key, named):
    cells = [StoredCell({key: value}, Scheme(), False, False) for value in (10, 20)]
    sentence = overall(cells, [Verdict("a", "", True, 2.0), Verdict("b", "", False, 1.0)])
    assert (f"1.00, for b where {key} = 20" in sentence) == named
