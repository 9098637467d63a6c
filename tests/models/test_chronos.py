"""What we rely on of the Chronos package. Tiny untrained models stand in for the large ones."""

import dataclasses
import json

import numpy as np
import pytest
import torch

from armabench import Series
from armabench.evaluation.backtest import backtest
from armabench.evaluation.scheme import Scheme
from armabench.models import MODELS
from tests.helpers import arma, forecast_of

chronos = pytest.importorskip("chronos")


@pytest.fixture(params=["2", "3"])
def tiny(request, tmp_path):
    """A folder that holds a model with random weights."""
    name = f"Chronos{request.param}"
    if not hasattr(chronos, f"{name}Pipeline"):
        pytest.skip(f"this release has no {name}")
    kind = getattr(chronos, f"{name}Model")
    patches = dict.fromkeys(["input_patch_size", "input_patch_stride", "output_patch_size"], 8)
    settings = {
        "context_length": 64,
        "quantiles": [k / 10 for k in range(1, 10)],
        "use_reg_token": True,
    } | patches
    sizes = {"d_model": 16, "d_kv": 4, "d_ff": 16, "num_layers": 1, "num_heads": 2}
    config = kind.config_class(
        **sizes, chronos_config=settings, chronos_pipeline_class=f"{name}Pipeline"
    )
    torch.manual_seed(0)
    model = kind(config)
    for weights in model.parameters():
        torch.nn.init.normal_(weights, std=0.4)
    model.save_pretrained(tmp_path)
    return {"type": "chronos", "model": str(tmp_path)}


def with_driver(offset=0.0, later=0.0):
    x = arma(64, [0.5], seed=1)[0]
    return Series(
        100 + 5 * x[:60] + arma(60)[0], known={"x": offset + x + later * (np.arange(64) >= 60)}
    )


def test_origins_in_one_batch_do_not_see_each_other(tiny):
    series, origins = with_driver(), np.arange(40, 56)
    changed = dataclasses.replace(series, values=series.values + 50 * (np.arange(60) >= 48))
    first, second = (
        backtest(MODELS.build(tiny), s, origins, Scheme(horizon=2), 0).forecast.mean
        for s in (series, changed)
    )
    np.testing.assert_allclose(first[:9], second[:9], rtol=1e-5)
    assert not np.allclose(first[9:], second[9:], rtol=1e-3)


def test_a_regressor_is_used_and_its_offset_costs_no_digits(tiny):
    plain, far, other = (
        forecast_of(tiny, s, 4)[0].mean
        for s in (with_driver(), with_driver(1e9), with_driver(later=3))
    )
    np.testing.assert_allclose(far, plain, rtol=1e-5)
    assert not np.allclose(other, plain, rtol=1e-4)


def test_a_folders_revision_covers_its_config(tiny, tmp_path):
    before, path = MODELS.build(tiny).settled().weights, tmp_path / "config.json"
    assert MODELS.build(tiny).settled().weights == before
    path.write_text(json.dumps(json.loads(path.read_text()) | {"rope_theta": 5.0}))
    assert MODELS.build(tiny).settled().weights != before
