"""Do intervals cover, and do tests keep their level?"""

from pathlib import Path

import armabench
from armabench.analysis.tables import Tables
from armabench.core.formats import number
from armabench.store.reader import open_reader
from benchmarks.measure import STANDARD, Rows

ARMA = {"type": "arma", **STANDARD["ARMA(1,1)"]}


def coverage(scratch: Path) -> Rows:
    """The share of outcomes inside 95% intervals, on an ARMA(1,1); 10 replicates."""
    models = {"fast_arima": None, "auto_arima": {"max_p": 2, "max_q": 2}, "lstm": None}
    yield "T", "step", "oracle", *models
    for length in (2000, 20000):
        config = {"replicates": 10, "data": ARMA | {"T": length}, "models": models}
        steps = armabench.run(config | {"evaluation": {"horizon": 12}}, out=scratch).horizons
        covered = steps.set_index(["step", "model"])["coverage_95"]
        for step in (1, 12):
            yield length, step, *(f"{covered[step, model]:.1%}" for model in ["oracle", *models])


def false_alarms(scratch: Path) -> Rows:
    """How often two equally good models are called different, over 400 runs of each case."""
    yield "models", "origins", "horizon", "p < 0.05 (%)", "adjusted (%)", "verdict (%)"
    # Mirror images of the truth, the one too high and the other too low, lose exactly alike.
    (scratch / "mirror.py").write_text(
        "import numpy as np\n"
        "class Shifted:\n"
        "    random = False\n"
        "    def __init__(self, by): self.by = by\n"
        "    def fit(self, history, context): return self\n"
        "    def forecast(self, history, horizon, levels):\n"
        "        return self.by + history.values[-1] * 0.5 ** np.arange(1, horizon + 1)\n"
    )
    shifted = {"type": f"{scratch / 'mirror.py'}:Shifted"}
    mirrored = {"a": shifted | {"by": 0.2}, "b": shifted | {"by": -0.2}}
    twins = {
        "a": {"type": "lstm", "max_steps": 100},
        "b": {"type": "lstm", "max_steps": 100, "seed": 1},
    }
    for name, models, origins, horizon in [
        ("mirrored biases", mirrored, 30, 1),
        ("mirrored biases", mirrored, 400, 1),
        ("mirrored biases", mirrored, 100, 12),
        ("one LSTM, two seeds", twins, 400, 1),
    ]:
        config = {
            "data": {"type": "ar", "phi": 0.5, "T": 2000},
            "models": models,
            "evaluation": {"test": origins + horizon - 1, "horizon": horizon},
            "sweep": {"seed": list(range(400))},
        }
        with open_reader(armabench.run(config, out=scratch).folder) as stored:
            tables = Tables(stored)
            pair = tables.tests.query("model_a in ('a', 'b') and model_b in ('a', 'b')")
            called = {cell for cell, verdict in enumerate(tables.verdicts) if verdict.clear}
            rivals = tables.ranked.query("model != 'oracle'").groupby("cell")["model"].nth([0, 1])
            against_mean = set(tables.ranked["cell"][rivals.index[rivals == "mean"]])
        rates = [100 * (pair[p] < 0.05).mean() for p in ("p_value", "p_holm")]
        rates.append(len(called - against_mean) / 4)
        yield name, origins, horizon, *(number(rate, 2) for rate in rates)


def excess_intervals(scratch: Path) -> Rows:
    """How often the 95% interval of the mean excess holds the mean of all draws; 400 trials."""
    yield "replicates", "held"
    for replicates in (5, 20):
        config = {"data": ARMA | {"T": 300}, "models": ["subset_ar"], "replicates": replicates}
        sweep = {"seed": list(range(1000 * replicates, 1000 * replicates + 400))}
        summary = armabench.run(config | {"sweep": sweep}, out=scratch).summary
        rows = summary[summary["model"] == "subset_ar"]
        truth = rows["excess_pct"].mean()
        held = (rows["excess_pct_low"] <= truth) & (truth <= rows["excess_pct_high"])
        yield replicates, f"{held.mean():.1%}"


def pooled_excess(scratch: Path) -> Rows:
    """A plug-in's random walk, and its last value plus 2; 200 trials. The divisor is pooled."""
    (scratch / "walk.py").write_text(
        "import numpy as np\n"
        "class Walk:\n"
        "    integrated = True\n"
        "    def __init__(self, by=0): self.by = by\n"
        "    def simulate(self, length, rng): return rng.standard_normal(length).cumsum()\n"
        "    def fit(self, history, context): return self\n"
        "    def forecast(self, history, horizon, levels):\n"
        "        return np.full(horizon, history.values[-1] + self.by)\n"
    )
    walk, truth = {"type": f"{scratch / 'walk.py'}:Walk"}, 800 / 31
    yield "replicates of one origin and 30 steps", "true", "mean estimate", "held"
    for replicates in (10, 50):
        config = {
            "replicates": replicates,
            "data": walk | {"T": 40},
            "models": {"own": walk | {"by": 2}},
            "evaluation": {"test": 30, "horizon": 30},
            "sweep": {"seed": list(range(200))},
        }
        rows = armabench.run(config, out=scratch).summary.query("model == 'own'")
        held = (rows["excess_pct_low"] <= truth) & (truth <= rows["excess_pct_high"])
        yield replicates, number(truth), number(rows["excess_pct"].mean()), f"{held.mean():.1%}"


PARTS = (coverage, excess_intervals, pooled_excess, false_alarms)
