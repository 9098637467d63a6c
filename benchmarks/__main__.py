"""Run the named suites, or all of them, and print Markdown tables."""

import argparse
import importlib
import os
import tempfile
from pathlib import Path

from armabench import kernels
from armabench.kernels.cache import ensure_compiled
from armabench.runner.worker import ONE_THREAD

SUITES = (
    "arima",
    "lstm",
    "commands",
    "sweeps",
    "data",
    "calibration",
    "accuracy",
    "field",
    "ablations",
    "floor",
    "regressors",
    "panels",
)

parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
parser.add_argument("suites", nargs="*", help=f"any of {', '.join(SUITES)}, release, or SUITE.PART")
os.environ.update(ONE_THREAD)  # baselines too: on two cores, BLAS threads only slow them down
for family in (kernels.SARIMA, kernels.SMOOTHING, kernels.PROCESSES, kernels.FEATURES):
    ensure_compiled(family)
for name in parser.parse_args().suites or SUITES:
    suite, _, only = name.partition(".")
    for part in importlib.import_module(f"benchmarks.{suite}").PARTS:
        if only in ("", part.__name__):
            print(f"\n{suite}.{part.__name__}: {part.__doc__}\n", flush=True)
            with tempfile.TemporaryDirectory() as scratch:
                for index, row in enumerate(part(Path(scratch))):
                    print(f"| {' | '.join(map(str, row))} |", flush=True)
                    if index == 0:
                        print("|---" * len(row) + "|")
