"""`report A B`."""

import re

import numpy as np
import pytest

from armabench.analysis.differences import differences
from tests.fixtures.running import run, without_workers

AR = {"type": "ar", "phi": [0.5, -0.3], "T": 200}
AIRLINE = {"type": "dataset", "name": "airpassengers"}
OWN = """
import numpy as np

class Own:
    def __init__(self, by=1.0, fails=False):
        self.by, self.fails = by, fails

    def fit(self, history, context):
        return {}["oops"] if self.fails else self

    def forecast(self, history, horizon, levels):
        return np.full(horizon, self.by)
"""


@pytest.fixture
def compare(tmp_path, monkeypatch):
    without_workers(monkeypatch)

    def compare(*configs):
        folders = [
            run({"data": AR, "models": ["drift"]} | config, tmp_path).folder for config in configs
        ]
        return differences(folders, ["same"] * len(folders))

    return compare


@pytest.fixture
def own(write):
    return lambda **options: {
        "models": {"own": {"type": f"{write('own.py', OWN)}:Own", **options}, "drift": {}}
    }


def row_of(found, model):
    return next(
        dict(zip(found.moves.headers, row, strict=True))
        for row in found.moves.rows
        if row[1] == model
    )


@pytest.mark.parametrize(
    ("second", "key"),
    [
        (
            {"models": {"drift": {"tune": {"trials": 2, "space": {"calibrate": [False]}}}}},
            "models.drift.tune",
        ),
        ({"data": AR | {"phi": {"random": 2}}}, "data.phi"),
        ({"models": ["drift", "theta"]}, "models.theta.type"),
        ({"sweep": {"seed": [0, 1]}}, "sweep.seed"),
    ],
)
def test_any_key_that_one_run_adds_is_named(compare, second, key):
    assert [row[0] for row in compare({}, second).configs.rows] == [key]


def test_a_plug_ins_new_option_and_its_edited_code_are_named(compare, own, write, tmp_path):
    assert compare(own(), own(fails=False)).configs.rows == [
        ["models.own.fails", "absent", "false"]
    ]
    assert compare(own(), own()).lead == [
        "The configs are the same.",
        "No model moved on the cases that both scored.",
    ]
    first = run({"data": AR} | (config := own()), tmp_path).folder
    write("own.py", OWN.replace("1.0", "2.0"))
    second = run({"data": AR} | config, tmp_path).folder
    assert [row[0] for row in differences([first, second], ["a", "b"]).configs.rows] == [
        "models.own.code"
    ]


def test_a_failure_or_a_skip_comes_first_with_its_reason(compare, own):
    lead = compare(own(), own(fails=True)).lead
    assert re.match(
        r"In fails=true, own failed on 1 of 1 case: KeyError: 'oops' \(at .*own.py, line 9\)",
        lead[0],
    )
    assert lead[-1].startswith("No other model moved")
    assert "drift was skipped" in compare({"models": {"drift": {"transform": "log"}}}, {}).lead[0]


def test_each_move_is_tied_to_its_own_models_options(compare):
    first, second = (
        {
            "models": {"fast_arima": {"max_p": p, "max_q": 0}, "subset_ar": {"max_lag": lag}},
            "replicates": 4,
        }
        for p, lag in ((0, 1), (2, 3))
    )
    found = compare(first, second)
    assert row_of(found, "fast_arima")["its changes"] == "max_p 0 to 2"
    assert row_of(found, "subset_ar")["its changes"] == "max_lag 1 to 3"
    assert any(line.startswith("With max_lag 1 to 3, subset_ar's") for line in found.lead)


def test_sweeps_share_their_cells_in_any_order_of_keys(compare):
    sweep = {"data.T": [100, 200], "data.sigma": [1.0, 2.0]}
    found = compare(
        {"sweep": sweep}, {"sweep": dict(reversed(sweep.items())), "evaluation": {"horizon": 2}}
    )
    assert [row[0] for row in found.configs.rows] == ["evaluation.horizon"]
    assert sum(row[1].startswith("drift where") for row in found.moves.rows) == 4


@pytest.mark.parametrize(
    "setting", [{"replicates": 6}, {"replicates": 1}, {"data": AIRLINE, "replicates": 2}]
)
def test_a_move_has_an_interval_in_percent_and_says_if_it_could_be_chance(compare, own, setting):
    found = compare(own(by=1.0) | setting, own(by=300.0) | setting)
    row = row_of(found, "own")
    moved, low, high = (
        float(text)
        for text in re.findall(r"([-+][\d.]+)%", f"{row['moved']} {row['95% interval']}")
    )
    assert moved == pytest.approx(
        100 * (float(row["in this run"]) / float(row["in the first"]) - 1), rel=0.02
    )
    assert -100 < low < moved < high
    assert np.sign(low) == np.sign(high)
    assert "unlikely to be chance" in found.lead[1]


def test_another_seed_is_a_move_that_could_be_chance(compare):
    found = compare(*({"models": ["subset_ar"], "replicates": 8, "seed": seed} for seed in (0, 1)))
    assert re.search(
        r"With seed 0 to 1, subset_ar.*could be chance \(95% interval -\S+% to \+",
        " ".join(found.lead),
    )


def test_more_replicates_move_nothing_where_the_divisor_is_pooled(compare):
    found = compare(
        *({"data": {"type": "markov_switching", "T": 80}, "replicates": n} for n in (9, 3))
    )
    assert found.lead[-1] == "No model moved on the cases that both scored."


def test_a_score_that_changes_its_sign_moves_by_a_difference(compare, own):
    setting = {"data": AIRLINE, "evaluation": {"metric": "bias"}}
    row = row_of(compare(own(by=400.0) | setting, own(by=500.0) | setting), "own")
    old, new = float(row["in the first"]), float(row["in this run"])
    low, high = map(float, row["95% interval"].split(" to "))
    assert old < 0 < new
    assert low - 0.1 < float(row["moved"]) < high + 0.1
    assert float(row["moved"]) == pytest.approx(new - old, abs=0.1)
