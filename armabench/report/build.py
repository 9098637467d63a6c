"""Writing everything in a run folder that derives from its record."""

import os
from pathlib import Path

from armabench.analysis.conclusions import make_digest
from armabench.analysis.digest import DIGEST, Digest, dump_digest
from armabench.analysis.long_tables import forecast_frames
from armabench.analysis.tables import Tables
from armabench.report.csv_files import write_csv
from armabench.report.figures.style import drawing
from armabench.report.output import Output
from armabench.report.page import pictures_in, render
from armabench.report.run_page import RunPage
from armabench.store.reader import open_stored

AT_TOP = ("loss", "forecast")  # other figures go under figures/


def _write_files(output: Output, tables: Tables, digest: Digest, *, forecasts: bool) -> None:
    for name in ("summary", "scores", "horizons", "comparisons", "loss"):
        with output.open(f"{name}.csv") as file:
            write_csv([getattr(tables, name)()], file)
    if forecasts or len(tables.stored.cells) == 1 or (output.folder / "forecasts.csv").exists():
        with output.open("forecasts.csv") as file:
            write_csv(forecast_frames(tables.stored), file)
    page = RunPage(tables, digest)
    with drawing():
        sections = page.sections()
    for picture in pictures_in(sections):
        output.write(
            f"{'' if picture.name in AT_TOP else 'figures/'}{picture.name}.png", picture.png
        )
    html = render(
        digest["name"], [digest["verdict"]], sections, digest["broken_rules"], page.colours.by_model
    )
    output.write("report.html", html.encode())


def build_report(folder: Path, *, forecasts: bool = False) -> Digest:
    """Where the folder is read-only, the digest is still returned, and says so."""
    output = Output(folder)
    with open_stored(folder) as stored:
        tables = Tables(stored)
        digest = make_digest(tables, stored.record.progress())
        if not os.access(folder, os.W_OK):
            return digest | {
                "caveats": [*digest["caveats"], "The folder is read-only; no file was rebuilt."]
            }
        _write_files(output, tables, digest, forecasts=forecasts)
        with output.open(DIGEST) as file:
            file.writelines(dump_digest(folder, digest, stored.record.revision(), output.names))
    return digest
