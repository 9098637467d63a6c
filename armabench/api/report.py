"""`report`. Imports nothing heavy unless something has to be rebuilt."""

from pathlib import Path

from armabench.analysis.digest import Digest, fresh_digest
from armabench.store.record import read_record


def report_run(folder: Path, *, forecasts: bool = False) -> Digest:
    with read_record(folder) as record:
        digest = fresh_digest(folder, record.revision())
    if digest is None or (forecasts and not (folder / "forecasts.csv").exists()):
        from armabench.report.build import build_report

        digest = build_report(folder, forecasts=forecasts)
    return digest | {"folder": str(folder)}


def report_runs(folders: list[Path], *, forecasts: bool = False) -> tuple[list[Digest], Path]:
    """The digests, and the page that shows them."""
    digests = [report_run(folder, forecasts=forecasts) for folder in folders]
    if len(folders) == 1:
        return digests, folders[0] / "report.html"
    from armabench.report.side_by_side import write_comparison

    names = [digest["name"] for digest in digests]
    for folder, digest in zip(folders, digests, strict=True):
        digest["label"] = digest["name"] if names.count(digest["name"]) == 1 else folder.name
    return digests, write_comparison(folders, digests)
