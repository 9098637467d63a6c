"""Where compiled kernels are kept, and compiling them once for all processes.

Numba notices a change only in a kernel's own file, not in the kernels it calls. The folder
is therefore named after all their source, and lies outside the (maybe read-only) install.
"""

import atexit
import functools
import importlib.util
import os
import platform
import shutil
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

import platformdirs

from armabench.core.seeds import fingerprint

COMPILING = "Compiling the ARIMA engine. This happens once, and takes about 15 s."


@functools.cache
def folder() -> Path:
    sources = b"".join(path.read_bytes() for path in sorted(Path(__file__).parent.rglob("*.py")))
    numba = importlib.util.find_spec("numba")
    installed = Path(numba.origin).stat().st_mtime if numba and numba.origin else 0
    key = fingerprint(sources + f"{__file__}{installed}{sys.version}{platform.machine()}".encode())
    base = Path(os.environ.get("NUMBA_CACHE_DIR") or platformdirs.user_cache_dir("armabench"))
    try:
        (base / key[:16]).mkdir(parents=True, exist_ok=True)
    except OSError:  # a container or cluster node without a writable home
        base = Path(tempfile.mkdtemp(prefix="armabench-"))
        os.environ["NUMBA_CACHE_DIR"] = str(base)  # for this process's workers
        atexit.register(shutil.rmtree, base, ignore_errors=True)
        (base / key[:16]).mkdir()
    return base / key[:16]


def _to_stderr(line: str) -> None:
    print(line, file=sys.stderr)


def ensure_compiled(announce: Callable[[str], None] = _to_stderr) -> None:
    """Fill the cache unless it is full. Of several processes, one compiles and the rest wait."""
    marker = folder() / "compiled"
    if marker.exists():
        return
    from filelock import FileLock

    with FileLock(folder() / "lock"):
        if not marker.exists():
            announce(COMPILING)
            importlib.import_module("armabench.kernels.sarima.warm_up").call_every_kernel()
            marker.touch()
