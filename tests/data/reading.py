"""Short ways to read a table, and to say what came of it."""

import numpy as np
import pandas as pd

from armabench.data.loading import load
from armabench.data.real.sources import FRAME, DataFile


def read_file(path, future=None, **keys):
    return load(DataFile(path=str(path), **keys), future=future)


def read_frame(frame, future=None, **keys):
    return load(DataFile(path=f"{FRAME}1>", **keys), frame, future)


def csv(**columns):
    return pd.DataFrame(columns).to_csv(index=False)


def noise(length, seed=0):
    return (100 + np.random.default_rng(seed).normal(size=length)).round(2)


def ahead(series, horizon):
    return series.timeline.ahead(len(series.values), horizon)[1]


def next_date(series):
    return str(ahead(series, 1)[0]).replace("T", " ")


def by_name(loaded):
    return {series.name: series.values.tolist() for series in loaded.series}
