"""What one walk of a model's tree must see, however deep it lies."""

import subprocess
import sys

import pytest

from armabench import kernels
from armabench.api.check import check_experiment
from armabench.api.inputs import model_block
from armabench.config.experiment import load_experiment
from armabench.models.compose.assembly import traits_of
from armabench.models.statistical.fast_arima import ArimaSearch
from tests.fixtures.running import plugin


def nested(member):
    inner = {"type": "ensemble", "members": ["naive", member], "transform": "log"}
    return traits_of(model_block({"type": "ensemble", "members": ["drift", inner]}).options)


@pytest.mark.parametrize(
    ("member", "traits"),
    [
        ("theta", ""),
        ("fast_arima", "uses_regressors"),
        ({"type": "theta", "calibrate": True}, "learns_across"),
        ({"type": "ets", "tune": {"space": {"trend": ["none", "add"]}}}, "random"),
        ({"type": "mlp", "pooled": True}, "random uses_regressors learns_across"),
        (plugin("SharedSlope"), "uses_regressors learns_across users_model"),
    ],
)
def test_a_members_traits_are_the_whole_trees(member, traits):
    names = ("random", "uses_regressors", "learns_across", "users_model")
    assert [name for name in names if getattr(nested(member), name)] == traits.split()


def test_autos_members_bring_their_revisions_and_only_the_usual_libraries(monkeypatch):
    monkeypatch.setattr(ArimaSearch, "revision", 99)
    traits = nested("auto")
    assert traits.revisions["arima_search"] == 99
    assert {"simnet_weights", "boosting"} <= traits.revisions.keys()
    assert {kernels.SARIMA, kernels.FEATURES} <= set(traits.libraries)
    assert not any("neural" in name or "sklearn" in name for name in traits.libraries)


def test_check_prints_each_composites_tree():
    models = {"plain": {"type": "ets"}, "mix": {"type": "ensemble", "members": ["ces", {"type": "theta", "transform": "log"}]}}  # fmt: skip
    lines = check_experiment(
        load_experiment({"data": {"type": "white_noise"}, "models": models})
    ).lines
    assert lines[1:] == [
        "Model mix:",
        "  ensemble",
        "    the mean of",
        "      member ces",
        "        ces",
        "      member theta",
        "        on the log scale",
        "          theta",
    ]


def test_walking_a_tree_imports_no_heavy_library():
    code = """
import sys
from armabench.models import MODELS
from armabench.models.compose.assembly import traits_of
for name in ("auto", "lstm", "boosting", "auto_arima", "subset_ar", "chronos"):
    traits_of(MODELS.build({"type": name, "calibrate": True, "tune": {"space": {"transform": ["boxcox"]}}}))
assert not {"torch", "numba", "scipy", "sklearn", "pandas"} & sys.modules.keys()
"""
    subprocess.run([sys.executable, "-c", code], check=True)
