"""Other libraries, each in a process of its own, on one core."""

import functools
import json
import pickle
import shutil
import subprocess
import sys
import venv
from pathlib import Path
from typing import Any

HERE = Path(__file__).parent
Case = dict[str, Any]  # y, period, horizon


@functools.cache
def statsforecast_python() -> Path:
    """statsforecast pins an older pandas, so it gets its own environment."""
    python = HERE / ".peers" / ("Scripts" if sys.platform == "win32" else "bin") / "python"
    if not python.exists():
        venv.create(HERE / ".peers", with_pip=True)
    subprocess.run(
        [python, "-m", "pip", "install", "statsforecast", "mlforecast", "lightgbm"],
        check=True,
        capture_output=True,
    )
    return python


@functools.cache
def has_r() -> bool:
    command = ["Rscript", "-e", "library(forecast)"]
    return (
        bool(shutil.which("Rscript"))
        and not subprocess.run(command, capture_output=True).returncode
    )


def search(name: str, cases: list[Case], limit: float | None = None) -> dict[str, Any] | None:
    """CPU `seconds` of searching and forecasting, and the `forecasts`. None past the limits."""
    if name == "R":
        command: list[Any] = ["Rscript", HERE / "search.R"]
    else:
        python = statsforecast_python() if name == "statsforecast" else sys.executable
        command = [python, "-P", HERE / "search.py", name]
    lines = "".join(f"{c['period']} {c['horizon']} {' '.join(map(str, c['y']))}\n" for c in cases)
    capped = ["sh", "-c", 'ulimit -v 12000000; exec "$@"', "sh", *command]
    try:
        done = subprocess.run(capped, input=lines, capture_output=True, text=True, timeout=limit)
    except subprocess.TimeoutExpired:
        return None
    if done.returncode and limit is None:
        raise RuntimeError(done.stderr)
    return None if done.returncode else dict(json.loads(done.stdout))


def forecasts_of(library: str, model: str, jobs: list[Case]) -> list[tuple[Any, float]]:
    """For each job, what `peer_forecasts.py` gives: the forecasts, and their CPU seconds."""
    python = sys.executable if library == "chronos" else statsforecast_python()
    command: list[Any] = [python, "-P", HERE / "peer_forecasts.py", library, model]
    done = subprocess.run(command, input=pickle.dumps(jobs), capture_output=True)
    if done.returncode:
        raise RuntimeError(done.stderr.decode())
    return list(pickle.loads(done.stdout))
