"""The sections of a page that tell how each model was fitted to one series."""

from typing import Any

from armabench.core.formats import TextTable, number, p_value
from armabench.report.figures import fits
from armabench.report.figures.style import Colours
from armabench.report.page import Folded, Section, picture_sections


def _term_order(term: str) -> tuple[int, int]:
    block, lag = term.rstrip("0123456789"), term.lstrip("arms")
    blocks = ["ar", "ma", "sar", "sma"]
    if block in blocks and lag.isdigit():
        return blocks.index(block), int(lag)
    return len(blocks), term == "sigma"


def _coefficients(details: fits.Details) -> TextTable | None:
    found = {model: d["coefficients"] for model, d in details.items() if d.get("coefficients")}
    if not found.keys() - {"oracle"}:
        return None
    models = sorted(found, key=lambda model: model != "oracle")
    cells = {
        (row["term"], model): number(row["value"], 4)
        + (f" ± {number(row['error'], 2)}" if row.get("error") else "")
        for model in models
        for row in found[model]
    }
    terms = sorted(dict.fromkeys(term for term, _ in cells), key=_term_order)
    headers = ["term", *("true value" if model == "oracle" else model for model in models)]
    return TextTable(
        headers, [[term, *(cells.get((term, m), "") for m in models)] for term in terms]
    )


def _trace(rows: list[dict[str, Any]]) -> TextTable:
    lowest = min((row["criterion"] for row in rows if row["criterion"] is not None), default=0)
    return TextTable(
        ["candidate", "converged", "near a unit root", "criterion", "above the lowest"],
        [
            [
                row["model"],
                "yes" if row["converged"] else "no",
                {True: "yes", False: "no", None: ""}[row.get("near_unit_root")],
                *(
                    ("", "")
                    if row["criterion"] is None
                    else (f"{row['criterion']:.2f}", f"{row['criterion'] - lowest:.2f}")
                ),
            ]
            for row in rows
        ],
        labels=3,
    )


def white_noise_table(subject: str, checks: dict[str, dict[str, Any]]) -> TextTable:
    tests = ("ljung_box_p", "mean_p", "variance_p")
    return TextTable(
        [subject, "verdict", "n", "Ljung-Box p", "zero mean p", "steady variance p"],
        [
            [name, c["verdict"], str(c["n"]), *(p_value(c[test]) for test in tests)]
            for name, c in checks.items()
        ],
        labels=2,
    )


def fit_sections(
    details: fits.Details, fitted: dict[str, str], colours: Colours, subject: str
) -> list[Section]:
    names = [
        [model, name]
        for model, name in fitted.items()
        if name and (model == "oracle" or not colours.is_reference(model))
    ]
    models = Section(
        "Fitted models", [TextTable(["model", "fitted"], names, labels=2)] if names else []
    )
    if coefficients := _coefficients(details):
        models.parts += [
            coefficients,
            f"{subject}. ± is one standard error; an empty cell is a term the model lacks.",
        ]
    traces = [
        Folded(f"{model}: {len(found['trace'])} candidates", _trace(found["trace"]))
        for model, found in details.items()
        if found.get("trace")
    ]
    residuals = Section("Residual checks")
    if checks := {
        model: found["residuals"] for model, found in details.items() if "residuals" in found
    }:
        on_test = [model for model, check in checks.items() if check["source"] == "test"]
        reading = f"{subject}: one-step errors at the end of the training part"
        reading += f" (for {', '.join(on_test)}, on the test part)" if on_test else ""
        residuals.parts += [
            white_noise_table("model", checks),
            f"{reading}. A p below 0.017 counts against white noise.",
        ]
    if picture := fits.residual_correlations(details, colours, subject):
        residuals.parts.append(picture)
    tuning = picture_sections(fits.tuning(details, colours, subject))
    return [models, Section("Search trace", list(traces)), *tuning, residuals]
