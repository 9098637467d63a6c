"""Training a tiny simnet."""

import numpy as np
import pytest
import torch
from typer import BadParameter

from armabench.models.simnet.network import CHANCES, NUMPY, forward
from armabench.training import __main__ as command
from armabench.training.calendars import CALENDARS, MONTHLY
from armabench.training.dice import Dice
from armabench.training.examples import draw_examples, simulate
from armabench.training.families import family_shares
from armabench.training.learning import Recipe, Training, _library, pinball_loss
from armabench.training.muon import Muon

TINY = Recipe(rounds=4, width=24, blocks=1, fresh=8192, steps=16, batch=512)


def loss_of(weights, examples):
    quantiles, _ = forward(weights, examples.rows.astype(np.float32), NUMPY)
    return pinball_loss(*map(torch.tensor, (quantiles, examples.outcomes, examples.on_floor)))[0]


def exported(training, path):
    training.export(path)
    return {name: half.astype(np.float32) for name, half in np.load(path).items()}


def test_a_tiny_network_learns_and_goes_on_from_a_checkpoint_as_if_never_stopped(tmp_path):
    unseen, whole = draw_examples(Dice(np.random.PCG64(1)), 6000), Training(TINY, "cpu")
    before = loss_of(exported(whole, tmp_path / "w"), unseen)
    for _ in whole.rounds():
        if whole.done == 3:
            whole.save(tmp_path / "checkpoint")
    weights = exported(whole, tmp_path / "w")
    assert loss_of(weights, unseen) < 0.85 * before

    resumed = Training(TINY, "cpu")
    resumed.load(tmp_path / "checkpoint")
    assert len(list(resumed.rounds())) == 1
    np.testing.assert_equal(exported(resumed, tmp_path / "again"), weights)

    rows = unseen.rows.astype(np.float32)
    tensors = {name: torch.tensor(array) for name, array in weights.items()}
    by_torch, _ = forward(tensors, torch.tensor(rows), _library(torch.device("cpu")))
    np.testing.assert_allclose(forward(weights, rows, NUMPY)[0], by_torch, atol=1e-3, rtol=1e-3)


def test_the_true_quantiles_minimise_the_loss():
    outcomes = torch.tensor(np.random.default_rng(0).exponential(size=20_000))
    true, never = torch.tensor(-np.log1p(-CHANCES)), torch.zeros(20_000, dtype=bool)
    losses = [
        pinball_loss((true + shift).expand(20_000, -1), outcomes, never)[0]
        for shift in (0, -0.1, 0.1)
    ]
    assert np.argmin(losses) == 0


def test_the_command_keeps_a_checkpoint_of_other_options(tmp_path):
    Training(TINY, "cpu").save(checkpoint := tmp_path / "w.npz.checkpoint")
    with pytest.raises(BadParameter, match="left by other options"):
        command.train(tmp_path / "w.npz", width=8, device="cpu")
    assert checkpoint.exists()


def test_the_simulator_is_wide():
    dice = Dice(np.random.PCG64(2))
    drawn = [simulate(dice, MONTHLY, 60) for _ in range(500)]
    assert {s.name for s in drawn} == {family.__name__ for _, family in family_shares(MONTHLY)}
    values = np.array([s.values for s in drawn])
    launched = (values[:, :6] == 0).all(axis=1) & (values[:, -6:] > 0).all(axis=1)
    ended = (values[:, :6] > 0).all(axis=1) & (values[:, -6:] == 0).all(axis=1)
    kinds = [launched, ended, np.isnan(values).any(axis=1), (values < 0).any(axis=1)]
    assert min(map(np.sum, kinds)) >= 3
    for _, calendar in CALENDARS:
        for _, family in family_shares(calendar):
            assert np.isfinite(family(dice, calendar, calendar.lengths[0])).all()


@pytest.mark.skipif(not hasattr(torch.optim, "Muon"), reason="needs torch 2.9")
@pytest.mark.parametrize("shape", [(12, 7), (7, 12)])
@pytest.mark.parametrize("precision", [torch.bfloat16, torch.float32])
def test_muon_takes_the_steps_of_torchs_own(shape, precision):
    start, *gradients = torch.randn(4, *shape, generator=torch.Generator().manual_seed(0))
    own, theirs = start.clone(), start.clone()
    optimisers = [
        Muon([own], 0.1, precision),
        torch.optim.Muon([theirs], weight_decay=0.1, adjust_lr_fn="match_rms_adamw"),
    ]
    for gradient in gradients:
        own.grad = theirs.grad = gradient
        for optimiser in optimisers:
            optimiser.param_groups[0]["lr"] = 0.05
            optimiser.step()
    assert (own - theirs).norm() < 0.03 * (theirs - start).norm()
