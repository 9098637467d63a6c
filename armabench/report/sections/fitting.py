"""The sections that tell how each model was fitted to one series."""

from armabench.analysis.observations import training_went
from armabench.core.formats import TextTable, number
from armabench.core.settings import Settings
from armabench.evaluation.white_noise import white_noise_table
from armabench.models import ORACLE
from armabench.report.charts import fits
from armabench.report.page import Folded, Part, Section, chart_sections
from armabench.report.sections.subjects import CellView


def _term_order(term: str) -> tuple[int, int]:
    block, lag = term.rstrip("0123456789"), term.lstrip("arms")
    blocks = ["ar", "ma", "sar", "sma"]
    if block in blocks and lag.isdigit():
        return blocks.index(block), int(lag)
    return len(blocks), term == "sigma"


def _coefficients(view: CellView) -> list[Part]:
    found = {model: d["coefficients"] for model, d in view.details.items() if d.get("coefficients")}
    if not found.keys() - {ORACLE}:
        return []
    models = sorted(found, key=lambda model: model != ORACLE)
    cells = {
        (row["term"], model): number(row["value"], 4)
        + (f" ± {number(row['error'], 2)}" if row.get("error") else "")
        for model in models
        for row in found[model]
    }
    terms = sorted(dict.fromkeys(term for term, _ in cells), key=_term_order)
    headers = ["term", *("true value" if model == ORACLE else model for model in models)]
    table = TextTable(
        headers, [[term, *(cells.get((term, m), "") for m in models)] for term in terms]
    )
    return [table, "± is one standard error; an empty cell is a term the model lacks."]


def _trace(rows: list[Settings]) -> TextTable:
    lowest = min((row["criterion"] for row in rows if row["criterion"] is not None), default=0)
    words = {True: "yes", False: "no", None: ""}

    def criteria(value: float | None) -> list[str]:
        return ["", ""] if value is None else [f"{value:.2f}", f"{value - lowest:.2f}"]

    lines = [
        [
            row["model"],
            words[row["converged"]],
            words[row.get("near_unit_root")],
            *criteria(row["criterion"]),
        ]
        for row in rows
    ]
    return TextTable(
        ["candidate", "converged", "near a unit root", "criterion", "above the lowest"],
        lines,
        labels=3,
    )


def training(view: CellView) -> list[Section]:
    chart = fits.loss_curves(view.details, view.run.looks, view.subject)
    words = [
        training_went(model, found) for model, found in view.details.items() if found.get("loss")
    ]
    return [Section(chart.title, [" ".join(words), chart])] if chart else []


def fitted_models(view: CellView) -> list[Section]:
    fitted = zip(view.unit["model"], view.unit["fitted"], strict=True)
    names = [
        [model, name]
        for model, name in fitted
        if name and (model == ORACLE or not view.run.looks.is_reference(model))
    ]
    parts: list[Part] = (
        [TextTable(["model", "fitted"], names, labels=2), f"{view.subject}."] if names else []
    )
    parts += _coefficients(view)
    for model, found in view.details.items():
        if members := found.get("members"):
            rows = [[row["member"], row["fitted"], f"{row['weight']:.0%}"] for row in members]
            parts.append(
                Folded(f"{model}: its members", TextTable(["member", "fitted", "weight"], rows, 2))
            )
    traces: list[Part] = [
        Folded(f"{m}: {len(d['trace'])} candidates", _trace(d["trace"]))
        for m, d in view.details.items()
        if d.get("trace")
    ]
    return [Section("Fitted models", parts), Section("Search trace", traces)]


def lags(view: CellView) -> list[Section]:
    return chart_sections(fits.lag_responses(view.details, view.run.looks, view.subject))


def tuning(view: CellView) -> list[Section]:
    return chart_sections(fits.tuning(view.details, view.run.looks, view.subject))


def residuals(view: CellView) -> list[Section]:
    checks = {
        model: found["residuals"] for model, found in view.details.items() if "residuals" in found
    }
    on_test = [model for model, check in checks.items() if check["source"] == "test"]
    reading = f"{view.subject}: one-step errors at the end of the training part"
    reading += f" (for {', '.join(on_test)}, on the test part)" if on_test else ""
    parts: list[Part] = [
        white_noise_table("model", checks),
        f"{reading}. A p below 0.017 counts against white noise.",
    ]
    chart = fits.residual_correlations(view.details, view.run.looks, view.subject)
    return [Section("Residual checks", [*parts, *filter(None, [chart])] if checks else [])]
