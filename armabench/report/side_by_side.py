"""The page that sets several runs next to each other."""

from pathlib import Path

import pandas as pd

from armabench.analysis.digest import Digest, mismatches
from armabench.core.formats import ranked_table
from armabench.core.text import slug
from armabench.report.figures.accuracy import ranking
from armabench.report.figures.style import Colours, drawing
from armabench.report.output import Output
from armabench.report.page import Section, picture_sections, render

MOST_BARS = 40


def write_comparison(folders: list[Path], digests: list[Digest]) -> Path:
    """Beside the first run's folder. Each digest has a `label`."""
    rows = pd.DataFrame([row | {"run": d["label"]} for d in digests for row in d["summary"]])
    sections, by_model = [Section("Ranking", [ranked_table(digests)])], {}
    if len(rows):
        colours = Colours({model: model for model in rows["model"]})
        by_model, metrics = colours.by_model, {m for d in digests for m in d["ranked_by"]}
        if len(metrics) == 1 and len(rows) <= MOST_BARS and not any(d["swept"] for d in digests):
            metric = metrics.pop()
            ends = dict.fromkeys([metric, f"{metric}_low", f"{metric}_high"], float)
            with drawing():
                sections += picture_sections(ranking(rows.astype(ends), metric, colours))
    lead = [f"{digest['label']}: {digest['verdict']}" for digest in digests]
    html = render("Runs side by side", lead, sections, mismatches(digests), by_model)
    output = Output(folders[0].parent)
    name = "-vs-".join(slug(folder.name) for folder in folders[:3]) + ".html"
    output.write(name, html.encode())
    return output.folder / name
