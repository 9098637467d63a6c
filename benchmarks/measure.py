"""Timing whole commands, and the inputs that several suites share."""

import contextlib
import os
import resource
import statistics
import subprocess
import sys
import threading
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import psutil
import yaml

from armabench.core.formats import number

Rows = Iterator[Sequence[object]]
ARMABENCH = Path(sys.executable).with_name("armabench")
CONFIGS = Path(__file__).parent.parent / "configs"
PLAIN_SCRIPT = Path(__file__).with_name("plain_script.py")
STANDARD: dict[str, dict[str, Any]] = {
    "AR(1)": {"phi": [0.5]},
    "AR(2)": {"phi": [0.5, 0.3]},
    "ARMA(1,1)": {"phi": [0.5], "theta": [0.4]},
    "MA(1), theta -0.9": {"theta": [-0.9]},
    "AR(1), phi 0.99": {"phi": [0.99]},
    "AR(8)": {"phi": [0.3, -0.2, 0.15, -0.1, 0.1, 0.1, -0.15, 0.3]},
}


@dataclass(frozen=True)
class Cost:
    seconds: float  # wall clock
    megabytes: float  # peak resident memory of the process and its children
    own_megabytes: float  # of the process alone


def _once(command: Sequence[object], folder: Path) -> Cost:
    began = time.perf_counter()
    process = psutil.Popen(
        [str(part) for part in command],
        cwd=folder,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
    )
    peaks, finished = [0.0, 0.0], threading.Event()

    def watch() -> None:
        while not finished.wait(0.1):
            with contextlib.suppress(psutil.Error):
                own = process.memory_info().rss
                total = own + sum(child.memory_info().rss for child in process.children(True))
                peaks[:] = max(peaks[0], total / 1e6), max(peaks[1], own / 1e6)

    threading.Thread(target=watch).start()
    errors = process.communicate()[1]
    finished.set()
    if process.returncode:
        raise RuntimeError(f"{command} failed:\n{errors.decode()}")
    return Cost(time.perf_counter() - began, *peaks)


def cost(folder: Path, *command: object, repeats: int = 1) -> Cost:
    """The run with the median time."""
    runs = [_once(command, folder) for _ in range(repeats)]
    middle = statistics.median_low(run.seconds for run in runs)
    return next(run for run in runs if run.seconds == middle)


def python_cost(folder: Path, code: str, repeats: int = 1) -> Cost:
    return cost(folder, sys.executable, "-c", code, repeats=repeats)


def cpu_seconds() -> float:
    """The CPU time of this process and of its workers that have ended."""
    usages = map(resource.getrusage, (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
    return sum(usage.ru_utime + usage.ru_stime for usage in usages)


def data_file(name: str) -> Path:
    """A public data set, from the folder BENCH_DATA. docs/benchmarks.md has the sources."""
    path = Path(os.environ.get("BENCH_DATA", "data")).resolve() / name
    if not path.is_file():
        raise FileNotFoundError(
            f"{path} is not there; download it, and set BENCH_DATA to its folder"
        )
    return path


def write_config(folder: Path, **config: Any) -> Path:
    (folder / "config.yaml").write_text(yaml.safe_dump(config))
    return folder / "config.yaml"


def against(job: str, ours: float, baseline: str, theirs: float) -> Sequence[object]:
    return job, number(ours), baseline, number(theirs), number(ours / theirs)


AGAINST = ("job", "seconds", "baseline", "its seconds", "ours / baseline")
