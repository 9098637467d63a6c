"""The digest of a run: its verdict, ranked rows, caveats, failures and broken rules."""

import math

import numpy as np
import pandas as pd
from scipy import special

from armabench.analysis.digest import Cause, Column, Counts, Digest
from armabench.analysis.suite.conclusions import caveats_of, verdict_of
from armabench.analysis.tables import Tables
from armabench.analysis.verdict import overall
from armabench.core.errors import count, listing
from armabench.core.formats import number, without_figures
from armabench.core.names import swept_values
from armabench.core.plugins import blocks_in
from armabench.evaluation.metrics import AVOIDABLE, metric_table
from armabench.evaluation.scoring import ORACLE_Z
from armabench.models import FLOOR, MODELS, ORACLE
from armabench.models.base import Role
from armabench.store.conventions import EARLIER_ESTIMATOR
from armabench.store.rows import FAILED, OK, SKIPPED

MOST_CAUSES = 20
FALSE_ALARM = 1e-5  # the chance, in a whole run, of calling a true oracle beaten


def _by_cause(tables: Tables, statuses: tuple[str, ...]) -> list[Cause]:
    """Return the commonest messages. Notes that differ only in their numbers have one cause."""
    entries = tables.reader.entries.drop_duplicates(["task", "model"])
    entries = entries[entries["status"].isin(statuses) & (entries["message"] != "")]
    wording = entries["message"].astype("str")
    if OK in statuses:
        wording = wording.map(without_figures)
    groups = entries.groupby([entries["status"], wording], sort=False)
    causes = (groups.get_group(key) for key in groups.size().nlargest(MOST_CAUSES).index)
    return [
        Cause(
            model=listing(rows["model"].unique(), 4),
            status=rows["status"].iloc[0],
            message=rows["message"].iloc[0]
            + (" (and the like)" if rows["message"].nunique() > 1 else ""),
            tasks=len(rows),
            series=listing(rows["series"].unique(), 3),
        )
        for rows in causes
    ]


def _where(tables: Tables, cell: int) -> str:
    return f" where {label}" if (label := tables.reader.cells[cell].label) else ""


def _broken_rules(tables: Tables) -> list[str]:
    broken = []
    for model, rules in tables.reader.about["expect"].items():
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
                shown = "undefined" if math.isnan(value) else f"{value:.4g}"
                broken.append(
                    f"expect: {model} {column} is {shown}{_where(tables, cell)}, "
                    f"and should be {wanted}"
                )
    return broken[:MOST_CAUSES]


def _beaten_oracles(tables: Tables) -> list[str]:
    """Name the models that beat the oracle.

    No model's errors can be smaller than the optimum's, but by luck.
    """
    scored = tables.scored
    floors = scored.loc[scored["model"] == ORACLE, ["cell", "series_id", "mse"]]
    rivals = scored.loc[scored["model"] != ORACLE, ["cell", "series_id", "model", "mse", ORACLE_Z]]
    rivals = rivals.merge(floors, on=["cell", "series_id"], suffixes=("", "_oracle"))
    if rivals.empty:
        return []
    groups = rivals.assign(gap=rivals["mse"] - rivals["mse_oracle"]).groupby(["cell", "model"])
    # Each replicate's own test, joined by Stouffer's rule; without those, a t test across them.
    within = special.ndtr(groups[ORACLE_Z].sum(min_count=1) / np.sqrt(groups[ORACLE_Z].count()))
    noise = groups["gap"].sem()
    across = special.stdtr(
        groups.size() - 1,
        groups["gap"].mean() / noise.where(noise > 1e-9 * groups["gap"].mean().abs()),
    )
    p = pd.Series(within).fillna(across)
    beaten = p[(p < FALSE_ALARM / len(p)) & (groups["gap"].mean() < 0)]
    return [
        f"{model} beats the oracle beyond chance{_where(tables, cell)}, so the oracle is not the "
        "optimal forecast and excess_pct means nothing. Mend the process's forecast method."
        for cell, model in beaten.index[:MOST_CAUSES]
    ]


def _caveats(tables: Tables) -> list[str]:
    reader, scored, ranked, caveats = tables.reader, tables.scored, tables.ranked, []
    series = scored.groupby("cell")["series_id"].nunique()
    if any(reader.cells[cell].simulated and n == 1 for cell, n in series.items()):
        caveats.append(
            "One replicate is one draw of the data and the seed, so it has no interval. Set "
            "replicates to speak of the process."
        )
    if reader.conventions.realised_divisor and any(cell.simulated for cell in reader.cells):
        caveats.append(EARLIER_ESTIMATOR)
    if left_out := scored["score"].isna().groupby(scored["series_id"]).all().sum():
        caveats.append(
            f"The ranking leaves out {count(left_out, 'series')} on which its metric is undefined."
        )
    most = ranked.groupby("cell")["n"].transform("max")
    if len(short := ranked[(ranked["n"] > 0) & (ranked["n"] < most)]):
        names = listing(
            dict.fromkeys(
                f"{row.model} ({row.n:,} of {most[row.Index]:,})"
                for row in short.head(50).itertuples()
            ),
            4,
        )
        caveats.append(
            f"Not every model finished every case: {names}. Each row is over its own cases, so "
            "those are not comparable with the others; the order and the tests use shared cases."
        )
    blocks = [block for spec in reader.model_specs().values() for block in blocks_in(spec)]
    real = [
        reader.spec(data) for data in {cell.data for cell in reader.cells if not cell.simulated}
    ]
    if real and any(MODELS.load(block["type"]).role is Role.PRETRAINED for block in blocks):
        caveats.append(
            "A pretrained model may have met public data in its training, test part included."
        )
    if known := list({name: None for spec in real for name in spec.get("known") or []}):
        caveats.append(
            f"Models were given the actual values of {listing(known)} over each horizon. If those "
            "will be forecasts, expect larger errors."
        )
    return caveats


def _failed_models(ranked: pd.DataFrame) -> str:
    """Name the models that failed, since a verdict on the others alone would mislead."""
    tasks = ranked.groupby("model", sort=False)[["n", "failed", "skipped"]].sum()
    parts = [
        f"{model} failed"
        + (f" on {row['failed']:,} of {row.sum():,} tasks" if row.sum() > 1 else "")
        for model, row in tasks[tasks["failed"] > 0].iterrows()
    ]
    return f" Note that {listing(parts, 3)}." if parts else ""


def _above_the_floor(tables: Tables) -> str:
    """Say how much of each model's excess was avoidable, in a run of one cell."""
    rows = tables.ranked[tables.ranked[AVOIDABLE].notna()]
    rows = rows[rows["model"].map(tables.roles) != Role.BASELINE]
    if len(tables.reader.cells) > 1 or rows.empty:
        return ""
    floor = tables.ranked.loc[tables.ranked["model"] == FLOOR, "excess_pct"].item()
    shares = (rows[AVOIDABLE] / rows["excess_pct"]).clip(0)
    parts = [f"{share:.0%} of {m}'s" for m, share in zip(rows["model"], shares, strict=True)]
    return (
        f" The floor, for a learner that knows only the process's form, is {number(floor)}%. So of "
        f"the excess, {listing(parts, 4)} was avoidable."
    )


def make_digest(tables: Tables) -> Digest:
    reader, ranked = tables.reader, tables.ranked
    total, done, failed = reader.progress()
    partial, beaten = done < total, _beaten_oracles(tables)
    summary = tables.summary()
    names = list(summary)
    rows = [
        {name: None if pd.isna(value) else value for name, value in zip(names, row, strict=True)}
        for row in summary.itertuples(index=False, name=None)
    ]
    suite = tables.suite
    verdict = verdict_of(suite) if suite else overall(reader.cells, tables.verdicts)
    if beaten:
        verdict = "A model beats the oracle, so this run's distances from the optimum are void."
    verdict += _above_the_floor(tables) + _failed_models(ranked)
    ranked_by = list({cell.metric.name: None for cell in reader.cells})
    schemes = {id(cell.scheme): cell.scheme for cell in reader.cells}.values()
    swept = list(reader.settings)
    digest = Digest(
        name=reader.about["name"],
        verdict=f"Partial run, {done:,} of {total:,} tasks finished. {verdict}"
        if partial
        else verdict,
        partial=partial,
        tasks=Counts(total=total, finished=done, failed=failed),
        swept=swept,
        swept_values=swept_values(cell.settings for cell in reader.cells),
        ranked_by=ranked_by,
        row_metrics=[ranked_by.index(reader.cells[cell].metric.name) for cell in ranked["cell"]],
        columns={
            m.name: Column(title=m.title, digits=m.digits)
            for m in metric_table(reader.levels).values()
        },
        summary=rows,
        winners=ranked[ranked["eligible"]].drop_duplicates("cell").index.tolist() if swept else [],
        one_draw=all(cell.simulated for cell in reader.cells) and bool((ranked["n"] <= 1).all()),
        data=reader.about["data_notes"],
        caveats=caveats_of(suite) if suite else _caveats(tables),
        notes=[] if suite else _by_cause(tables, (OK,)),
        failures=_by_cause(tables, (FAILED, SKIPPED)),
        broken_rules=beaten + ([] if partial else _broken_rules(tables)),
        data_fingerprint=reader.about["data_fingerprint"],
        evaluation=[scheme.model_dump() for scheme in schemes],
    )
    if suite:
        digest["suite"] = suite.by_tag.to_dict("records")
    return digest
