"""Where compiled kernels are kept, and compiling them once for all processes.

Numba notices a change only in a kernel's own file, not in the kernels it calls. A family's folder
is therefore named after all its source, and lies outside the (maybe read-only) install.
"""

import atexit
import contextlib
import functools
import importlib.util
import os
import platform
import shutil
import signal
import sys
import tempfile
import threading
import zlib
from collections.abc import Callable, Iterator
from pathlib import Path

import platformdirs

from armabench.core.files import is_read_only
from armabench.core.seeds import fingerprint

FAMILIES = {
    "sarima": "the ARIMA engine",
    "smoothing": "exponential smoothing",
    "processes": "the simulated processes",
    "features": "the inputs of simnet",
    "posterior": "posterior means",
}
BUILT_ON = {"posterior": "sarima"}
MANIFEST = "compiled"


def family_of(module: str) -> str | None:
    parts = module.split(".")
    return parts[2] if parts[:2] == ["armabench", "kernels"] and parts[2] in FAMILIES else None


def _processor() -> str:
    """Name this processor: a cluster's nodes share a home folder, but not their instructions."""
    named = [os.environ.get(f"NUMBA_CPU_{part}", "") for part in ("NAME", "FEATURES")]
    with contextlib.suppress(OSError), Path("/proc/cpuinfo").open() as info:
        first = info.read(8000).partition("\n\n")[0].splitlines()
        named += [line for line in first if line.startswith(("model", "flags", "Features"))]
    return "".join([platform.machine(), *named])


@functools.cache
def folder(family: str) -> Path:
    here = Path(__file__).parent
    rooms = {here, here / family, here / BUILT_ON.get(family, family)}
    paths = sorted(path for room in rooms for path in room.glob("*.py"))
    numba = importlib.util.find_spec("numba")
    installed = Path(numba.origin).stat().st_mtime if numba and numba.origin else 0
    stamps = [path.stat().st_mtime for path in paths]  # Numba compiles again when one changes
    setting = f"{__file__}{stamps}{installed}{sys.version}{_processor()}".encode()
    name = f"{family}-{fingerprint(b''.join(map(Path.read_bytes, paths)) + setting)[:16]}"
    for base in (os.environ.get("NUMBA_CACHE_DIR"), platformdirs.user_cache_dir("armabench")):
        with contextlib.suppress(OSError):
            if base:
                (path := Path(base) / name).mkdir(parents=True, exist_ok=True)
                if not any(map(is_read_only, [path, *path.iterdir()])):
                    return path
    base = tempfile.mkdtemp(prefix="armabench-")  # a container or node without a writable home
    os.environ["NUMBA_CACHE_DIR"] = base  # for this process's workers
    atexit.register(shutil.rmtree, base, ignore_errors=True)
    (Path(base) / name).mkdir()
    return Path(base) / name


def _checksums(path: Path) -> str:
    files = sorted(path.glob("*/*.nb?"))
    return "".join(f"{file.name} {zlib.crc32(file.read_bytes())}\n" for file in files)


def _intact(path: Path) -> bool:
    try:
        return (path / MANIFEST).read_bytes() == f"{_checksums(path)}end".encode()
    except OSError:
        return False


def _to_stderr(line: str) -> None:
    print(line, file=sys.stderr)


@contextlib.contextmanager
def _minding_interrupts() -> Iterator[None]:
    """Raise a Ctrl-C again at the end, since one that lands in LLVM's callbacks is swallowed."""
    interrupted = threading.Event()

    def interrupt(*_: object) -> None:
        interrupted.set()
        raise KeyboardInterrupt

    with contextlib.ExitStack() as stack:
        in_main_thread = threading.current_thread() is threading.main_thread()
        if in_main_thread and signal.getsignal(signal.SIGINT) is signal.default_int_handler:
            stack.callback(signal.signal, signal.SIGINT, signal.signal(signal.SIGINT, interrupt))
        try:
            yield
        finally:
            if interrupted.is_set():
                raise KeyboardInterrupt


def ensure_compiled(module: str, announce: Callable[[str], None] = _to_stderr) -> None:
    """Fill a family's cache unless it is whole. One process compiles, and the others wait.

    `module` is the family's loader, which has `call_every_kernel`. Others need nothing.
    """
    family = family_of(module)
    if family is None or _intact(path := folder(family)):
        return
    from filelock import FileLock

    with FileLock(path / "lock"):
        if not _intact(path):
            for file in path.glob("*/*.nb?"):
                file.unlink()
            announce(f"Compiling {FAMILIES[family]}. This happens once, and takes some seconds.")
            with _minding_interrupts():
                importlib.import_module(module).call_every_kernel()
            (path / MANIFEST).write_bytes(f"{_checksums(path)}end".encode())


@functools.cache
def load_library(module: str) -> None:
    """Import a module, and load its kernels if it has any, so that no fit's clock includes that."""
    ensure_compiled(module)
    getattr(importlib.import_module(module), "call_every_kernel", lambda: None)()
