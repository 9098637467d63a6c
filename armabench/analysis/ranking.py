"""The ranked table, from digests alone, so that printing a finished run imports nothing heavy."""

from collections.abc import Callable

from armabench.analysis.digest import Digest
from armabench.analysis.suite.leaderboard import leaderboard, profile, side_by_side
from armabench.core.formats import TextTable, interval, number, setting_text
from armabench.core.names import identity, names_by_identity, short_keys, swept_values
from armabench.core.settings import Settings
from armabench.core.text import printable

# What stands beside the metric that ranks.
_BESIDE = {
    "excess_pct": ["excess_crps_pct", "rmse"],
    "rmse": ["mape", "mase"],
    "mase": ["smape"],
    "rmsse": ["mase", "wape", "bias"],
}


def _text(value: object) -> str:
    return "" if value is None else printable(value).replace("\n", " ")


def _names(digests: list[Digest]) -> dict[str, dict[object, str]]:
    """Return each swept key's short names, by what the summary holds: a number, or else text.

    Runs are named together, so that one name never stands for two values in a table.
    """
    typed = [
        (key, value)
        for digest in digests
        for key, values in digest.get("swept_values", {}).items()
        for value in values
    ]
    names = names_by_identity(swept_values({key: value} for key, value in typed))
    found: dict[str, dict[object, str]] = {key: {} for key in names}
    for key, value in typed:
        found[key][setting_text(value)] = name = names[key][identity(value)]
        if type(value) in (int, float):
            found[key][value] = name
    return found


def _settings(names: dict[str, dict[object, str]], row: Settings, swept: list[str]) -> Settings:
    return {key: names.get(key, {}).get(row.get(key), row.get(key)) for key in swept}


def glossary(digests: list[Digest]) -> TextTable:
    """Return what each short name stands for, where it does not say so itself."""
    rows = [
        [_text(key), _text(name), _text(held)]
        for key, names in _names(digests).items()
        for held, name in names.items()
        if isinstance(held, str) and held not in (name, f"[{name}]", f"{name}.0", f"[{name}.0]")
    ]
    return TextTable(["key", "name", "value"], rows, labels=3)


def ranked_table(digests: list[Digest], most: int | None = None) -> TextTable:
    """Return the `most` best rows of each run, in the columns that matter; summary.csv has them
    all.
    """
    rows, winners, names = list[Settings](), set[int](), _names(digests)
    for digest in digests:
        own = digest["summary"][:most]
        winners |= {len(rows) + row for row in digest["winners"] if row < len(own)}
        about = {"run": digest.get("label"), "one_draw": digest["one_draw"]}
        rows += [row | about | _settings(names, row, digest["swept"]) for row in own]
    swept = list({key: None for digest in digests for key in digest["swept"]})
    ranked_by = list({metric: None for digest in digests for metric in digest["ranked_by"]})
    shown = {name: column for digest in digests for name, column in digest["columns"].items()}
    columns: dict[str, list[str]] = {}

    def add(title: str, cell: Callable[[Settings], object]) -> None:
        if any(texts := [_text(cell(row)) for row in rows]):
            columns[title] = texts

    for title, key in zip(
        ["run", *short_keys(swept), "model"], ["run", *swept, "model"], strict=True
    ):
        add(title, lambda row: row.get(key))  # noqa: B023
    labels = len(columns)
    for metric in dict.fromkeys(
        [*ranked_by, *([] if swept else _BESIDE.get(ranked_by[0], ["rmse"]))]
    ):
        title, digits = shown[metric]["title"], shown[metric]["digits"]
        add(title, lambda row: number(row.get(metric), digits))  # noqa: B023
        if metric in ranked_by:
            low, high = f"{metric}_low", f"{metric}_high"
            add(
                "95% interval" if len(ranked_by) == 1 else f"{title} interval",
                lambda row: "" if row["one_draw"] else interval(row.get(low), row.get(high)),  # noqa: B023
            )
        if metric == "excess_pct" and any(row["n"] > 2 for row in rows):
            add("median", lambda row: number(row["excess_pct_median"]))
    add("avoidable", lambda row: number(row.get("avoidable_pct")))
    if ranked_by in (["mase"], ["rmsse"]) and not swept:
        add("rank", lambda row: number(row["mean_rank"]))
    levels = [level for digest in digests for e in digest["evaluation"] for level in e["levels"]]
    if levels and not swept:
        key = f"coverage_{max(levels):g}"
        add(f"cover {max(levels):g}", lambda row: "" if row.get(key) is None else f"{row[key]:.1%}")
    add("fit s", lambda row: "" if row["fit_seconds"] is None else f"{row['fit_seconds']:.3f}")
    add("pretrain s", lambda row: number(row.get("pretrain_seconds")))
    for name, usual in (("n", 1), ("failed", 0), ("skipped", 0)):
        if any(row[name] != usual for row in rows):
            add(name, lambda row: row[name])  # noqa: B023
    table = [list(row) for row in zip(*columns.values(), strict=True)]
    total = sum(len(digest["summary"]) for digest in digests)
    return TextTable(list(columns), table, labels, {(row, labels - 1) for row in winners}, total)


def pivot_table(digests: list[Digest]) -> TextTable:
    """Return a row a cell and a column a model, with each cell's winner marked."""
    swept = list({key: None for digest in digests for key in digest["swept"]})
    models = list(
        {
            row["model"]: None
            for digest in digests
            for row in digest["summary"]
            if row["model"] != "oracle"
        }
    )
    mixed = len({metric for digest in digests for metric in digest["ranked_by"]}) > 1
    named = mixed and "evaluation.metric" not in swept  # else a key names each row's metric
    keys = ["run"] * (len(digests) > 1) + short_keys(swept) + ["ranked by"] * named
    rows: dict[tuple[str, ...], int] = {}
    columns = {model: place for place, model in enumerate(models, len(keys))}
    values, intervals, marked = {}, {}, set()
    names, titles = _names(digests), {}
    for digest in digests:
        best = set(digest["winners"])
        for index, row in enumerate(digest["summary"]):
            if row["model"] not in columns:
                continue
            metric = digest["ranked_by"][digest["row_metrics"][index]]
            titles[metric], digits = (own := digest["columns"][metric])["title"], own["digits"]
            cell = (
                *[digest.get("label", "")] * (len(digests) > 1),
                *map(_text, _settings(names, row, swept).values()),
                *[own["title"]] * named,
            )
            place = rows.setdefault(cell, len(rows)), columns[row["model"]]
            values[place] = number(row[metric], digits)
            low, high = (number(row.get(f"{metric}_{end}"), digits) for end in ("low", "high"))
            if low and high and not digest["one_draw"]:
                intervals[place] = f"[{low}, {high}]"
            if index in best:
                marked.add(place)
    return TextTable(
        [*keys, *map(_text, models)],
        [[*cell, *(values.get((i, j), "") for j in columns.values())] for cell, i in rows.items()],
        len(keys),
        marked,
        measure=" or ".join(titles.values()) + ", whichever ranks that row" * mixed,
        intervals=intervals,
    )


def headline_table(digests: list[Digest], most: int | None, *, pivot: bool = False) -> TextTable:
    """Return the table that stands for some runs: of suite runs, their leaderboard or profile."""
    if all("suite" in digest for digest in digests):
        several = side_by_side({digest.get("label", ""): digest["suite"] for digest in digests})
        return (profile if pivot else leaderboard)(several if digests[1:] else digests[0]["suite"])
    return pivot_table(digests) if pivot else ranked_table(digests, most)
