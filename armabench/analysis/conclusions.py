"""The digest of a run: its verdict, ranked rows, caveats, failures and broken rules."""

import json
import math
from typing import Any

from armabench.analysis.digest import Digest
from armabench.analysis.summary import UNIT
from armabench.analysis.tables import Tables
from armabench.analysis.verdict import overall
from armabench.core.errors import count, listing

MOST_CAUSES = 20


def _by_cause(tables: Tables, statuses: tuple[str, ...]) -> list[dict[str, Any]]:
    """Messages that differ only in their numbers have one cause."""
    entries = tables.stored.entries.drop_duplicates(["task", "model"])
    entries = entries[entries["status"].isin(statuses) & (entries["message"] != "")]
    wording = entries["message"].astype("str").str.replace(r"\d[\d.,]*", "", regex=True)
    groups = entries.groupby([entries["status"], wording], sort=False)
    causes = (groups.get_group(key) for key in groups.size().nlargest(MOST_CAUSES).index)
    return [
        {
            "model": listing(rows["model"].unique(), 4),
            "status": rows["status"].iloc[0],
            "message": rows["message"].iloc[0],
            "tasks": len(rows),
            "series": listing(rows["series"].unique(), 3),
        }
        for rows in causes
    ]


def _broken_rules(tables: Tables) -> list[str]:
    broken = []
    for model, rules in tables.stored.meta["expect"].items():
        rows = tables.ranked[tables.ranked["model"] == model]
        if rows.empty:
            broken.append(f"expect: {model} has no result")
        for column, bounds in rules.items():
            low, high = bounds.get("min"), bounds.get("max")
            wanted = " and ".join(
                f"at {word} {bound:g}"
                for word, bound in (("least", low), ("most", high))
                if bound is not None
            )
            within = rows[column].between(
                -math.inf if low is None else low, math.inf if high is None else high
            )
            for cell, value in zip(rows["cell"][~within], rows[column][~within], strict=True):
                where = f" where {label}" if (label := tables.stored.cells[cell].label) else ""
                shown = "undefined" if math.isnan(value) else f"{value:.4g}"
                broken.append(f"expect: {model} {column} is {shown}{where}, and should be {wanted}")
    return broken[:MOST_CAUSES]


def _caveats(tables: Tables) -> list[str]:
    stored, compared, caveats = tables.stored, tables.compared, []
    series = compared.groupby("cell")["series_id"].nunique()
    if any(stored.cells[cell].simulated and n == 1 for cell, n in series.items()):
        caveats.append(
            "With one replicate, intervals cover the test sample's noise only; set replicates to "
            "cover the fitting too."
        )
    if left_out := compared["score"].isna().groupby(compared["series_id"]).all().sum():
        caveats.append(f"The ranking leaves out {count(left_out, 'series')} that never varied.")
    return caveats


def _verdict(tables: Tables, total: int, done: int) -> str:
    sentences = [f"Partial run, {done:,} of {total:,} tasks finished."] if done < total else []
    sentences.append(overall(tables.stored.cells, tables.verdicts))
    shared, begun = (
        len(rows.drop_duplicates(UNIT)) for rows in (tables.compared, tables.stored.entries)
    )
    if 0 < shared < begun:
        sentences.append(
            f"This rests on the {shared:,} of {begun:,} cases where every model succeeded."
        )
    return " ".join(sentences)


def make_digest(tables: Tables, progress: tuple[int, int, int]) -> Digest:
    stored, (total, done, failed) = tables.stored, progress
    partial = done < total
    summary = tables.summary()
    names = list(summary)
    rows = [
        {name: None if value != value else value for name, value in zip(names, row, strict=True)}
        for row in summary.itertuples(index=False, name=None)
    ]
    evaluations = {json.dumps(cell.evaluation, sort_keys=True) for cell in stored.cells}
    return {
        "name": stored.meta["name"],
        "verdict": _verdict(tables, total, done),
        "partial": partial,
        "tasks": {"total": total, "finished": done, "failed": failed},
        "swept": list(stored.settings),
        "ranked_by": list({cell.metric: None for cell in stored.cells}),
        "summary": rows,
        "data": stored.meta["data_notes"],
        "caveats": _caveats(tables),
        "notes": _by_cause(tables, ("ok",)),
        "failures": _by_cause(tables, ("failed", "skipped")),
        "broken_rules": [] if partial else _broken_rules(tables),
        "data_fingerprint": stored.meta["data_fingerprint"],
        "evaluation": [json.loads(text) for text in sorted(evaluations)],
    }
