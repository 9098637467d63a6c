"""The command that trains `simnet`."""

import time
from pathlib import Path
from typing import Annotated

import torch
import typer
from rich.progress import Progress

from armabench import kernels
from armabench.core.errors import InputError
from armabench.kernels.cache import ensure_compiled
from armabench.training.learning import Recipe, Training

CHECKPOINT_SECONDS = 60


def train(
    out: Annotated[Path, typer.Argument(help="The .npz file to write.", dir_okay=False)],
    seed: Annotated[int, typer.Option(min=0)] = Recipe.seed,
    rounds: Annotated[int, typer.Option(min=1, help="How long to train.")] = Recipe.rounds,
    width: Annotated[int, typer.Option(min=1, help="Units in a layer.")] = Recipe.width,
    blocks: Annotated[int, typer.Option(min=1, help="Residual blocks.")] = Recipe.blocks,
    device: Annotated[str, typer.Option(help="cpu or cuda; auto takes a GPU.")] = "auto",
    drawers: Annotated[int, typer.Option(min=0, help="Processes that simulate series.")] = 1,
) -> None:
    """Train simnet on simulated series. Run it again after a stop, and it goes on from there."""
    torch.set_num_threads(1)  # the weights then do not depend on the number of cores
    checkpoint = out.with_name(f"{out.name}.checkpoint")
    try:
        training = Training(Recipe(seed, rounds, width, blocks), device)
        if checkpoint.exists():
            training.load(checkpoint)
        training.save(checkpoint)  # a folder that cannot be written to shows now, not in an hour
    except (InputError, OSError) as error:
        raise typer.BadParameter(str(error)) from None
    for family in (kernels.FEATURES, kernels.SARIMA, kernels.PROCESSES):
        ensure_compiled(family)
    with Progress() as progress:
        bar = progress.add_task(f"on {training.device}", total=rounds, completed=training.done)
        losses, saved = [], time.monotonic()
        for loss in training.rounds(drawers):
            losses.append(loss)
            progress.advance(bar)
            if time.monotonic() - saved > CHECKPOINT_SECONDS:
                training.save(checkpoint)
                mean = sum(losses) / len(losses)
                progress.print(f"round {training.done} of {rounds}: loss {mean:.4f}, saved")
                losses, saved = [], time.monotonic()
    training.export(out)
    checkpoint.unlink()
    print(f"Wrote {out}.")


if __name__ == "__main__":
    typer.run(train)
