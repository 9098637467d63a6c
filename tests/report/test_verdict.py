import pandas as pd
import pytest

from armabench.analysis.verdict import judge_cells
from armabench.store.reader import StoredCell

CELL = StoredCell({}, {"horizon": 1}, simulated=False, several_series=False)


@pytest.mark.parametrize(
    ("rmse", "p", "seeded", "ending"),
    [
        (
            0.91,
            0.17,
            set(),
            "a has 9% lower RMSE than b; with 30 forecasts that could be chance (p = 0.17).",
        ),
        (0.91, 0.01, {"a"}, "that is unlikely to be chance (p = 0.01)."),
        (0.99, 0.01, set(), "that is unlikely to be chance (p = 0.01)."),
        (0.99, 0.01, {"b"}, "could come from the seed, so set more replicates."),
        (0.91, float("nan"), set(), "30 forecasts cannot show whether that is chance."),
        (1.0, float("nan"), set(), "a and b forecast equally well."),
    ],
)
def test_the_verdict_claims_no_more_than_the_test_shows(rmse, p, seeded, ending):
    summary = pd.DataFrame(
        {"cell": 0, "model": ["a", "b"], "score": [rmse, 1], "rmse": [rmse, 1], "n": 1}
    )
    test = {"cell": 0, "model_a": "a", "model_b": "b", "test": "Diebold-Mariano", "n": 30}
    tests = pd.DataFrame([test | {"difference": rmse**2 - 1, "p_holm": p}])
    (verdict,) = judge_cells([CELL], summary, tests, seeded)
    assert verdict.sentence.endswith(ending)
    assert verdict.clear == ("unlikely" in ending)
