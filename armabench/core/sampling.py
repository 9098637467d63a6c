"""An order for a panel's series that does not depend on how its file is arranged."""

import zlib
from collections import Counter
from collections.abc import Iterable

import numpy as np

from armabench.core.series import Array, Positions


def shuffled_by_content(panel: Iterable[Array]) -> Positions:
    """Return the series' positions in an order that looks random, but follows their values' ranks.

    No name, unit or order of rows changes that. Series with equal ranks are numbered, so that a
    sample takes its share of them, and not all or none.
    """
    seen, keys = Counter[int](), []
    for values in panel:
        ranks = zlib.crc32(np.argsort(values, kind="stable").astype("<i8").tobytes())
        seen[ranks] += 1
        keys.append(zlib.crc32(b"%d %d" % (ranks, seen[ranks])))
    return np.argsort(keys, kind="stable")
