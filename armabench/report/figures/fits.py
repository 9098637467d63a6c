"""How the fitting went: loss curves, tuning trials, and what is left in the residuals."""

import math
from typing import Any

import numpy as np

from armabench.report.figures.style import (
    FAINT,
    Colours,
    Picture,
    finish,
    legend,
    log_axis,
    new_figure,
    text,
)

Details = dict[str, dict[str, Any]]  # by model
MOST_PANELS = 6


def loss_curves(details: Details, colours: Colours, subject: str) -> Picture | None:
    curves = {model: found["loss"] for model, found in details.items() if found.get("loss")}
    if not curves:
        return None
    # One axis holds one scale: the data's own if any curve has it, else the first transform's.
    scales = {model: curve[0].get("scale", "") for model, curve in curves.items()}
    scale = min(scales.values(), key=bool)
    curves = {model: curve for model, curve in curves.items() if scales[model] == scale}
    figure, (axes,) = new_figure(3.4)
    handles, ends = {}, []
    for model, curve in curves.items():
        steps, train, validation = (
            [p[key] for p in curve] for key in ("step", "train", "validation")
        )
        (handles[f"{model}, validation"],) = axes.plot(
            steps, validation, "o-", ms=3, color=colours[model]
        )
        (handles[f"{model}, training"],) = axes.plot(
            steps, train, color=colours[model], lw=1, alpha=0.45
        )
        ends += [*train[len(curve) // 8 :], *validation]
    for model, found in details.items():
        is_level = model == "oracle" or not (colours.is_reference(model) or model in scales)
        if is_level and not scale and "validation_mse" in found:
            handles[model] = axes.axhline(
                found["validation_mse"], linewidth=1.2, **colours.line(model)
            )
            ends.append(found["validation_mse"])
    low, high = min(ends), max(ends)
    if high > 10 * low > 0:
        axes.set_yscale("log")
        log_axis(axes.yaxis, low, high)
    elif high > low:
        axes.set_ylim(low - 0.08 * (high - low), high + 0.15 * (high - low))
    axes.set(
        xlabel="training step",
        ylabel="mean squared one-step error" + f", {scale} scale" * bool(scale),
        xlim=(0, None),
    )
    legend(figure, handles)
    reading = (
        f"{subject}. Flat lines are other models on the same validation points (which all but the "
        "oracle were fitted on); a network that has learnt the series settles near them. Training "
        "loss is taken on other points, so its level differs."
    )
    return finish(figure, "loss", "Loss curves", reading)


def tuning(details: Details, colours: Colours, subject: str) -> Picture | None:
    tuned = {model: found["trials"] for model, found in details.items() if "trials" in found}
    if not tuned:
        return None
    columns = 1 + min(max(len(trials[0]["options"]) for trials in tuned.values()), 3)
    figure, panels = new_figure(2.5 * len(tuned), len(tuned), columns, sharey="row")
    for row, (model, trials) in zip(panels.reshape(-1, columns), tuned.items(), strict=True):
        done = [trial for trial in trials if trial["mse"] is not None]
        mse = np.array([trial["mse"] for trial in done])
        settings = {"trial": [trial["trial"] for trial in done]}
        settings |= {
            name: [trial["options"][name] for trial in done] for name in done[0]["options"]
        }
        for axes, (name, values) in zip(row, settings.items(), strict=False):
            if not all(type(value) in (int, float) for value in values):
                values = [text(value, 12) for value in values]
            elif name != "trial" and max(values) > 10 * min(values) > 0:
                axes.set_xscale("log")
                log_axis(axes.xaxis, min(values) / 10, max(values))
            elif all(type(value) is int for value in values):
                axes.xaxis.get_major_locator().set_params(integer=True)
            axes.plot(values, mse, "o", ms=4, alpha=0.6, color=colours[model])
            axes.plot([values[mse.argmin()]], [mse.min()], "o", ms=10, mfc="none", color="black")
            axes.set_xlabel(text(name))
        row[0].step(
            settings["trial"], np.minimum.accumulate(mse), where="post", color=colours[model]
        )
        row[0].set(title=text(model), ylabel="held-out MSE")
        for axes in row[len(settings) :]:
            axes.set_visible(False)
    reading = (
        f"{subject}. A dot is a trial, the line is the best so far, and the ring marks the choice."
    )
    return finish(figure, "tuning", "Tuning", reading)


def correlogram(axes: Any, values: Any, band: Any, colour: str) -> None:
    """`values` start at lag 1."""
    lags = np.arange(1, len(values) + 1)
    edges = np.append(lags - 0.5, lags[-1] + 0.5)
    band = np.broadcast_to(band, len(lags))
    axes.stairs(band, edges, baseline=-band, fill=True, color=FAINT, alpha=0.2, linewidth=0)
    axes.vlines(lags, 0, values, colour, linewidth=2 if len(lags) < 60 else 1)
    axes.axhline(0, color=FAINT, linewidth=0.7)
    axes.xaxis.get_major_locator().set_params(integer=True, nbins=6)
    axes.grid(False)
    axes.use_sticky_edges = False


def residual_correlations(details: Details, colours: Colours, subject: str) -> Picture | None:
    checks = {
        m: d["residuals"]
        for m, d in details.items()
        if "residuals" in d and not colours.is_reference(m)
    }
    checks = dict(list(checks.items())[:MOST_PANELS])
    if not checks:
        return None
    columns = 2 if len(checks) == 4 else min(len(checks), 3)
    rows = math.ceil(len(checks) / columns)
    figure, panels = new_figure(0.3 + 1.7 * rows, rows, columns, sharey=True)
    for axes, (model, check) in zip(panels, checks.items(), strict=False):
        correlogram(axes, check["acf"], 1.96 / math.sqrt(check["n"]), colours[model])
        axes.set(title=text(model), xlabel="lag")
    for axes in panels[len(checks) :]:
        axes.set_visible(False)
    panels[0].set_ylabel("autocorrelation")
    reading = (
        f"{subject}. If a model has left no pattern, about 19 bars in 20 stay inside the band."
    )
    return finish(figure, "residuals", "Residual autocorrelation", reading)
