"""One of each kind of page, with names that try to be more than text."""

import pandas as pd
import pytest

import armabench
from tests.helpers import seasonal
from tests.report.names import HOSTILE, LABEL, OTHER_SCRIPTS, SHORT


@pytest.fixture(scope="session")
def folders(tmp_path_factory):
    out = tmp_path_factory.mktemp("pages")
    dates = pd.date_range("2010-01-01", periods=60, freq="MS")
    names = [*HOSTILE, *OTHER_SCRIPTS, *(f"item {i}" for i in range(50))]  # more than one pack
    frames = [
        pd.DataFrame({"id": name, "date": dates, "y": seasonal(60, seed=i).round(1)})
        for i, name in enumerate(names)
    ]
    frames += [frames[0].tail(length).assign(id=name) for name, length in SHORT.items()]
    pd.concat(frames).to_csv(out / "x.csv", index=False)
    frames[1].assign(price=seasonal(60, 5)).to_csv(out / "one.csv", index=False)
    tune = {"trials": 3, "space": {"max_lag": {"low": 1, "high": 14}}}
    configs = {
        "panel": {
            "name": HOSTILE[1],
            "data": {"type": "csv", "path": out / "x.csv"},
            "models": {LABEL: {"type": "theta"}},
            "evaluation": {"horizon": 3, "test": 6},
        },
        "single": {
            "data": {"type": "csv", "path": out / "one.csv", "value": "y", "known": ["price"]},
            "models": {
                LABEL: {"type": "fast_arima"},
                "subset_ar": {"tune": tune},
                "mlp": {"max_steps": 20, "transform": "log"},
            },
        },
        "sweep": {
            "replicates": 2,
            "data": {"type": "ar"},
            "models": {
                "theta": {},
                "ets": {},
                "drift": {},
                LABEL: {"type": "naive"},
                "subset_ar": {},
            },
            "evaluation": {"horizon": 2},
            "sweep": {"data.phi": [0.5, -0.6, 0.25, -0.25], "data.T": [100, 200]},
        },
    }
    found = {kind: armabench.run(c, out=out, jobs=1).folder for kind, c in configs.items()}
    armabench.diagnose(out / "x.csv", out=out, series=HOSTILE[1])
    return found | {"diagnosis": next(out.glob("*diagnose*")), "data": out}
