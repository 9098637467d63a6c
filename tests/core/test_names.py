"""Short names of swept values."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from armabench.core.names import LONGEST, abridged, identity, short_keys, short_names

AR = {"type": "ar", "phi": [0.5]}
T4, T10 = (AR | {"noise": "student_t", "df": df} for df in (4, 10))
EIGHT = [0.3, -0.2, 0.15, -0.1, 0.1, 0.1, -0.15, 0.3]

# fmt: off
CASES = [
    ("data", [AR, {"type": "arma", "phi": {"random": 2}, "theta": 0.4}, {"type": "arima"}], ["AR(1)", "ARMA(2,1)", "ARIMA(0,1,0)"]),
    ("data", [T4, T10], ["AR(1) df 4", "AR(1) df 10"]),
    ("data", [AR, T4, {"type": "setar", "delay": 2}], ["AR(1)", "AR(1) noise student_t, df 4", "SETAR"]),
    ("data", [AR | {"label": "Weak AR"}, T4], ["Weak AR", "AR(1)"]),
    ("data", [T4 | {"label": "t"}, T10 | {"label": "t"}], ["t df 4", "t df 10"]),
    ("data", [AR | {"phi": {"low": 0.2, "high": 0.9}}, AR], ["AR(1) phi 0.2 to 0.9", "AR(1) phi 0.5"]),
    ("data", [AR | {"phi": {"unheard": "of"}}, {"type": "new_kind", "x": [{}]}], ["AR", "new kind"]),
    ("data", [AR | {"phi": EIGHT}, AR | {"phi": [*EIGHT[:7], 0.2]}], ["AR(8) phi[8] 0.3", "AR(8) phi[8] 0.2"]),
    ("data", [{"type": "csv", "path": "a/b.csv"}, {"type": "dataset", "name": "wine"}, {"type": "x/y.py:Own"}], ["b.csv", "wine", "Own"]),
    ("data.path", ["a/b.csv", "a/c.csv"], ["b.csv", "c.csv"]),
    ("data.path", ["a/b.csv", "c/b.csv"], ["a/b.csv", "c/b.csv"]),
    ("data.phi", [[0.2], 0.5, [0.5, 0.3], EIGHT, {"random": 2}], ["0.2", "0.5", "[0.5, 0.3]", "[0.3, … 8 in all]", "random 2"]),
    ("data.T", [1_000_000, 1_000_001], ["1000000", "1000001"]),
    ("models.m", [{"type": "lstm", "layers": 2, "lr": 1}, {"type": "lstm", "layers": 3, "lr": 1}, {"type": "theta"}], ["lstm layers 2", "lstm layers 3", "theta"]),
    ("models.m", [{"tune": {"trials": 5}}, {"tune": {"trials": 9}}, {}], ["tune trials 5", "tune trials 9", "default"]),
    ("evaluation", [{"horizon": 1, "test": 9}, {"horizon": 4, "test": 9}], ["horizon 1", "horizon 4"]),
    ("task", ["some-name", "other_name"], ["some-name", "other_name"]),
]
# fmt: on


@pytest.mark.parametrize(("key", "values", "names"), CASES)
def test_a_value_is_named_by_what_sets_it_apart(key, values, names):
    assert short_names(key, values) == names


def test_a_name_leaves_out_what_another_swept_key_replaces():
    blocks = [AR, AR | {"phi": [0.9], "sigma": 2}]
    assert short_names("data", blocks, ["data", "data.phi"]) == ["AR", "AR sigma 2"]


WORDS = st.sampled_from(["type", "label", "phi", "low", "high", "random", "ar", "1", "", "x" * 70])
VALUES = st.recursive(
    WORDS | st.sampled_from([None, True, 1, 1.0, 0.5]),
    lambda inner: st.lists(inner, max_size=5) | st.dictionaries(WORDS, inner, max_size=4),
)


@given(st.lists(VALUES, min_size=1, max_size=12, unique_by=identity))
def test_any_values_get_distinct_short_names(values):
    names = short_names("data", values)
    assert len(set(names)) == len(values)
    assert all(0 < len(name) <= LONGEST + 8 for name in names)


def test_a_cut_keeps_the_part_that_differs():
    names = [f"{'same start ' * 5}{word}{' same end' * 5}" for word in ("north", "south")]
    north, south = abridged(names, 30)
    assert ("north" in north, "south" in south, len(north) <= 30) == (True, True, True)


def test_a_key_keeps_as_many_names_as_tell_it_apart():
    keys = ["data", "data.T", "models.a.lr", "models.b.lr", "models.a.n"]
    assert short_keys(keys) == ["data", "T", "a.lr", "b.lr", "a.n"]
