"""One series under several spellings of its name, as typing by hand leaves them."""

from collections import defaultdict

import numpy as np

from armabench.core.errors import listing
from armabench.data.tables.points import Points
from armabench.data.tables.table import folded


def merge_spellings(points: Points) -> None:
    """Merge the series whose names differ only in case or spacing, unless they share a date."""
    alike = defaultdict(list)
    for index, name in enumerate(points.names):
        alike[folded(name)].append(index)
    if len(alike) == len(points.names) or points.times is None:
        return
    sizes, times = np.bincount(points.series, minlength=len(points.names)), points.times.ranks()
    times_of = np.split(times[np.argsort(points.series, kind="stable")], np.cumsum(sizes))
    target, merged = np.arange(len(sizes)), []
    for members in alike.values():
        together = np.concatenate([times_of[i] for i in members])
        if len(members) > 1 and len(np.unique(together)) == len(together):
            target[members] = usual = max(members, key=lambda i: sizes[i])
            merged += [f"{points.names[i]} as {points.names[usual]}" for i in members if i != usual]
    if merged:
        points.table.account.notes.append(f"took {listing(merged, 3)}")
    kept, codes = np.unique(target, return_inverse=True)
    points.names, points.series = [points.names[i] for i in kept], codes[points.series]
    points.ids = points.ids.iloc[kept].reset_index(drop=True)
