"""How the fitting went: loss curves, tuning trials, and what is left in the residuals."""

import math

import numpy as np

from armabench.core.errors import listing
from armabench.models import ORACLE
from armabench.report.charts.chart import (
    FAINT,
    INK,
    Axis,
    Chart,
    Looks,
    Mark,
    Panel,
    correlogram,
    short,
    wants_log,
)
from armabench.store.rows import Details


def _loss_panel(
    details: dict[str, Details], models: list[str], scale: str, looks: Looks
) -> tuple[Panel, list[str]]:
    """Chart the training losses, and name the models that are drawn as flat lines."""
    marks, ends, last = [], list[float](), 0
    for model in models:
        curve, colour = details[model]["loss"], looks[model].colour
        steps, train, validation = (
            np.array([row.get(key) for row in curve], float)
            for key in ("step", "train", "validation")
        )
        marks.append(Mark("line", steps, train, colour, f"{model}, training", width=1, opacity=0.5))
        if not np.isnan(validation).all():
            marks.append(Mark("line", steps, validation, colour, f"{model}, validation", width=2))
            kept = steps == curve[-1].get("kept")
            marks.append(
                Mark(
                    "dots", steps[kept], validation[kept], colour, f"{model}, validation", width=3.5
                )
            )
        ends, last = [*ends, *train[len(curve) // 8 :], *validation], max(last, steps[-1])
    flat = [
        model
        for model, found in details.items()
        if not scale
        and "validation_mse" in found
        and "loss" not in found
        and (model == ORACLE or not looks.is_reference(model))
    ]
    for model in flat:
        marks.append(
            looks[model].line([0, last], [details[model]["validation_mse"]] * 2, model, 1.2)
        )
        ends.append(details[model]["validation_mse"])
    low, high = np.nanmin(ends), np.nanmax(ends)
    title = (
        f"{scale} loss"
        if scale in ("scaled pinball", "weighted excess")
        else "mean squared one-step error" + (f" ({scale} data)" if scale else "")
    )
    limits = (low - 0.08 * (high - low), high + 0.15 * (high - low)) if high > low else None
    y = Axis(title, "log") if high > 10 * low > 0 else Axis(title, limits=limits)
    return Panel(marks, Axis("training step", from_zero=True), y), flat


def loss_curves(details: dict[str, Details], looks: Looks, subject: str) -> Chart | None:
    by_scale: dict[str, list[str]] = {}  # one axis holds one scale
    for model, found in details.items():
        if found.get("loss"):
            by_scale.setdefault(found["loss"][0].get("scale", ""), []).append(model)
    if not by_scale:
        return None
    drawn = [_loss_panel(details, models, scale, looks) for scale, models in by_scale.items()]
    flat = [model for _, models in drawn for model in models]
    reading = f"{subject}."
    if any(mark.kind == "dots" for panel, _ in drawn for mark in panel.marks):
        reading += (
            " A dot marks the weights that were kept. Training loss is taken on other points than "
            "validation loss, so its level differs."
        )
    if flat:
        fitted = [model for model in flat if model != ORACLE]
        reading += (
            " Flat lines are other models' errors on the validation points, and a network that has "
            "learnt the series settles near them."
        )
        reading += f" The fit of {listing(fitted)} included those points." if fitted else ""
    return Chart(
        "loss", "Loss curves", reading, [panel for panel, _ in drawn], height=3.4, subject=subject
    )


def lag_responses(details: dict[str, Details], looks: Looks, subject: str) -> Chart | None:
    """Chart each model's weight on each lag beside the optimum's, in a panel of its own."""
    found = {model: d["lag_response"] for model, d in details.items() if "lag_response" in d}
    if not (optimal := found.pop(ORACLE, None)) or not found:
        return None
    lags, every = np.arange(1, len(optimal) + 1), np.array([optimal, *found.values()], dtype=float)
    low, high = min(np.nanmin(every), 0), max(np.nanmax(every), 0)
    y = Axis(
        "response", limits=(low - 0.08 * (high - low) - 0.01, high + 0.08 * (high - low) + 0.01)
    )
    bars = Mark("spans", lags, 0 * lags, FAINT, ORACLE, optimal, lags, width=4, opacity=0.7)
    panels = [
        Panel(
            [bars, Mark("dots", lags, own, looks[model].colour, model, width=2.2)],
            Axis("lag", "whole"),
            y,
            short(model),
        )
        for model, own in found.items()
    ]
    reading = (
        f"{subject}: how far the one-step forecast moves for each unit of the value so many steps "
        "back. Bars are the optimum's response, and dots the model's. A dot at 0 beside a bar is "
        "a lag that was missed, or that lies beyond the model's chunk."
    )
    columns = min(len(panels), 2)
    return Chart(
        "lags", "What did it learn?", reading, panels, columns, 2.4, subject=subject, shared_y=True
    )


def _option_panel(
    name: str, values: list[object], losses: np.ndarray, colour: str, y: Axis
) -> Panel:
    if all(type(value) in (int, float) for value in values):
        x = np.array(values, dtype=float)
        axis = Axis(
            short(name),
            "log"
            if name != "trial" and wants_log(x)
            else "whole"
            if (x % 1 == 0).all()
            else "linear",
        )
    else:
        labels = list(dict.fromkeys(short(value, 12) for value in values))
        x = np.array([labels.index(short(value, 12)) for value in values], dtype=float)
        axis = Axis(short(name), limits=(-0.5, len(labels) - 0.5), ticks=list(enumerate(labels)))
    best = [losses.argmin()]
    marks = [
        Mark("dots", x[best], losses[best], INK, width=5, opacity=0.4),
        Mark("dots", x, losses, colour, width=2.2, opacity=0.8),
    ]
    if name == "trial":
        marks.append(Mark("line", x, np.minimum.accumulate(losses), colour))
    return Panel(marks, axis, y)


def tuning(details: dict[str, Details], looks: Looks, subject: str) -> Chart | None:
    panels = []
    for model, found in details.items():
        if done := [trial for trial in found.get("trials", []) if trial["loss"] is not None]:
            losses, y = (
                np.array([trial["loss"] for trial in done]),
                Axis(f"{short(model, 16)}: held-out {done[0]['metric']}"),
            )
            settings = {"trial": [trial["trial"] for trial in done]}
            settings |= {
                name: [trial["options"][name] for trial in done]
                for name in list(done[0]["options"])[:3]
            }
            panels += [
                _option_panel(name, values, losses, looks[model].colour, y)
                for name, values in settings.items()
            ]
    reading = (
        f"{subject}. A dot is a trial, the line is the best so far, and the ring marks the choice."
    )
    return Chart("tuning", "Tuning", reading, panels, 2, 2.3, subject=subject) if panels else None


def residual_correlations(details: dict[str, Details], looks: Looks, subject: str) -> Chart | None:
    panels = [
        correlogram(check["acf"], 1.96 / math.sqrt(check["n"]), looks[model].colour, short(model))
        for model, found in details.items()
        if (check := found.get("residuals")) and not looks.is_reference(model)
    ]
    reading = (
        f"{subject}. If a model has left no pattern, about 19 bars in 20 stay inside the band."
    )
    if not panels:
        return None
    title = "Residual autocorrelation"
    return Chart("residuals", title, reading, panels, min(len(panels), 2), 1.9, subject=subject)
