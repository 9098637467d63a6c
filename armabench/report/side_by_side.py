"""The page that sets several runs next to each other."""

from pathlib import Path

import pandas as pd

from armabench.analysis.differences import Differences
from armabench.analysis.digest import Digest, mismatches
from armabench.analysis.ranking import ranked_table
from armabench.core.files import Output, is_read_only
from armabench.core.text import slug
from armabench.evaluation.metrics import metric_table
from armabench.models import ADDED_MODELS
from armabench.models.base import Role
from armabench.report.charts.accuracy import ranking
from armabench.report.charts.chart import Looks
from armabench.report.page import MOST_ROWS, Section, chart_sections, render

MOST_BARS = 40


def write_comparison(folders: list[Path], digests: list[Digest], found: Differences) -> Path | None:
    """Write the page that compares runs beside the first one's folder, if that can be written.

    Each digest has a `label`.
    """
    if is_read_only(folders[0].parent):
        return None
    rows = pd.DataFrame([row | {"run": d["label"]} for d in digests for row in d["summary"]])
    looks = Looks(
        {m: Role.BASELINE if m in ADDED_MODELS else Role.CONTENDER for m in rows.get("model", [])}
    )
    reading = (
        "Each model's mean over the cases that both runs scored, and a paired test of the ratio: "
        "across series or replicates, or across one series' origins. The p-values are not adjusted."
    )
    remarks = [f"{d['label']}: {line}" for d in digests for line in (d["verdict"], *d["caveats"])]
    sections = [
        Section("What differs", [found.configs] if found.configs.rows else []),
        Section("How far each model moved", [found.moves, reading] if found.moves.rows else []),
        Section(
            "Each run by itself",
            [ranked_table(digests, MOST_ROWS), *remarks],
        ),
    ]
    metrics = {metric for digest in digests for metric in digest["ranked_by"]}
    if len(metrics) == 1 and 0 < len(rows) <= MOST_BARS and not any(d["swept"] for d in digests):
        metric = metric_table(digests[0]["evaluation"][0]["levels"])[metrics.pop()]
        ends = dict.fromkeys([metric.name, f"{metric.name}_low", f"{metric.name}_high"], float)
        by_model = rows.astype(ends).iloc[pd.factorize(rows["model"])[0].argsort(kind="stable")]
        bars = not any(d["one_draw"] for d in digests)
        sections += chart_sections(ranking(by_model, metric, looks, bars=bars))
    output, name = (
        Output(folders[0].parent),
        "-vs-".join(slug(folder.name) for folder in folders[:3]) + ".html",
    )
    output.write(
        name, render("Runs side by side", found.lead, sections, mismatches(digests), looks).encode()
    )
    return output.folder / name
