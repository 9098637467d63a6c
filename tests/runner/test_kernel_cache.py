"""The smallest family of kernels, in a cache of its own."""

import contextlib
import os
import shutil
import signal
import subprocess
import sys

import pytest

from armabench import kernels
from armabench.kernels import cache

LOAD = f"from armabench.kernels.cache import load_library; load_library({kernels.PROCESSES!r})"


@pytest.fixture
def own_cache(tmp_path, monkeypatch):
    whole = cache.folder.__wrapped__("processes")
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path))
    return shutil.copytree(whole, tmp_path / whole.name)


def load():
    done = subprocess.run([sys.executable, "-c", LOAD], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stderr


def test_a_truncated_or_emptied_cache_is_rebuilt_once(own_cache):
    index, *_ = sorted(own_cache.glob("*/*.nbi"))
    index.write_bytes(b"")
    for file in own_cache.glob("*/*.nbc"):
        os.truncate(file, file.stat().st_size // 2)
    assert "Compiling" in load()
    assert load() == ""


def test_a_read_only_cache_or_another_processors_is_not_used(own_cache, tmp_path, monkeypatch):
    monkeypatch.setattr(cache.platformdirs, "user_cache_dir", lambda _: tmp_path / "home")
    find = cache.folder.__wrapped__
    assert find("processes") == own_cache
    own_cache.chmod(0o555)
    assert find("processes").parent == tmp_path / "home"
    monkeypatch.setenv("NUMBA_CPU_NAME", "another")
    assert find("processes").name != own_cache.name


@pytest.mark.parametrize("aftermath", [None, RuntimeError("no compiled object yet")])
def test_a_ctrl_c_that_the_compiler_swallows_still_interrupts(aftermath, tmp_path, monkeypatch):
    def swallowing():
        with contextlib.suppress(KeyboardInterrupt):
            signal.raise_signal(signal.SIGINT)
        if aftermath:
            raise aftermath

    monkeypatch.setattr(f"{kernels.PROCESSES}.call_every_kernel", swallowing)
    monkeypatch.setattr(cache, "folder", lambda family: tmp_path)
    before = signal.signal(signal.SIGINT, signal.default_int_handler)  # CI may have it ignored
    with pytest.raises(KeyboardInterrupt):
        cache.ensure_compiled(kernels.PROCESSES)
    assert signal.signal(signal.SIGINT, before) is signal.default_int_handler
    assert not (tmp_path / cache.MANIFEST).exists()
