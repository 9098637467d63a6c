"""`report`. Imports nothing heavy unless something has to be rebuilt."""

from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from armabench.analysis.digest import Digest, fresh_digest
from armabench.store.record import read_record

if TYPE_CHECKING:
    from armabench.analysis.differences import Differences


class Reported(NamedTuple):
    digests: list[Digest]
    page: Path | None  # None where nothing could be written
    differences: "Differences | None" = None


def report_run(folder: Path, *, forecasts: bool = False, figures: str | None = None) -> Digest:
    """Build a run's report. `figures` is a format, pdf or svg, to write its figures in as well."""
    with read_record(folder) as record:
        digest = fresh_digest(folder, record.revision())
    if digest is None or figures or (forecasts and not (folder / "forecasts.csv").exists()):
        from armabench.report.build import build_report

        digest = build_report(folder, forecasts=forecasts, figures=figures)
    digest["folder"] = str(folder)
    return digest


def report_runs(
    folders: list[Path], *, forecasts: bool = False, figures: str | None = None
) -> Reported:
    digests = [report_run(folder, forecasts=forecasts, figures=figures) for folder in folders]
    if len(folders) == 1:
        page = folders[0] / "report.html"
        return Reported(digests, page if page.exists() else None)
    if all("suite" in digest for digest in digests):  # their scores compare, and not each task's
        for digest, folder in zip(digests, folders, strict=True):
            digest["label"] = folder.name
        return Reported(digests, None)
    from armabench.analysis.differences import differences
    from armabench.report.side_by_side import write_comparison

    found = differences(folders, [digest["name"] for digest in digests])
    for digest, label in zip(digests, found.labels, strict=True):
        digest["label"] = label
    return Reported(digests, write_comparison(folders, digests, found), found)
