import numpy as np
import pandas as pd
import pytest

from armabench.analysis.observations import best_by_horizon, intervals_held
from armabench.evaluation.scheme import Scheme
from armabench.store.reader import StoredCell


def held(coverage, origins, gap=100):
    steps = pd.DataFrame({"step": np.arange(len(coverage)) + 1, "coverage_80": coverage})
    return intervals_held(steps, 80, 1, origins, gap)


@pytest.mark.parametrize(
    ("coverage", "origins", "words"),
    [
        ([0.8, 0.78, 0.82], 200, "80%: held at every step"),
        ([0.8, 0.6, 0.6, 0.96], 200, "74%: too narrow at steps 2 to 3; too wide at step 4"),
        ([0.5, 0.5], 200, "50%: too narrow"),
        ([0.79, 0.79], 10**6, "79%: held at every step"),
        ([0.6, 0.6], 10, "60%: looks too narrow; a test takes 30 origins"),
        ([0.8, np.nan], 200, "80%: withheld at step 2"),
        ([np.nan], 200, "none given"),
    ],
)
def test_whether_intervals_held(coverage, origins, words):
    assert held(coverage, origins) == words


def test_true_intervals_are_seldom_faulted_at_any_of_many_steps():
    coverages = np.random.default_rng(0).binomial(40, 0.8, (400, 24)) / 40
    assert np.mean(["too" in held(coverage, 40) for coverage in coverages]) < 0.06


def test_whether_the_best_model_changes_with_the_horizon():
    cell = StoredCell({}, Scheme(horizon=3), simulated=False, several_series=False)
    rmse = [1, 2, 5, 2, 3, 4, 9, 9, 9]
    steps = pd.DataFrame({"model": list("aaabbbccc"), "step": [1, 2, 3] * 3, "rmse": rmse})
    assert "a at steps 1 to 2; b at step 3" in best_by_horizon(steps, cell, ["a", "b"])
    assert "b leads at every step" in best_by_horizon(steps, cell, ["b", "c"])
