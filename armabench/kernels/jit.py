"""How kernels are compiled. Plain loops throughout: array expressions compile far slower.

Some of these settings are not Numba's public interface, so pyproject.toml bounds its version.
"""

from collections.abc import Callable
from typing import Any, TypeVar

import numba
import numpy as np

from armabench.kernels import cache

Function = TypeVar("Function", bound=Callable[..., object])


def _compiler(*, cached: bool = False, **options: object) -> Callable[[Function], Function]:
    def compile_lazily(function: Function) -> Function:
        # NaN marks gaps, so of the fast-math flags only fused multiply-add is safe everywhere.
        settings = {"fastmath": {"contract"}, "error_model": "numpy", **options}
        users_folder = numba.config.CACHE_DIR
        if cached:  # read once, when the function is wrapped
            numba.config.CACHE_DIR = str(cache.folder(function.__module__.split(".")[2]))
        try:
            wrapped = numba.njit(cache=cached, no_cfunc_wrapper=True, **settings)(function)
        finally:
            numba.config.CACHE_DIR = users_folder
        return wrapped  # type: ignore[no-any-return]

    return compile_lazily


# Called from Python.
kernel = _compiler(cached=True, nogil=True)
# Called from kernels only.
helper = _compiler(no_cpython_wrapper=True)
# The same, for code that allocates nothing: dropping reference counts halves a short fit.
hot = _compiler(no_cpython_wrapper=True, _nrt=False)
# The same, for one step of a recursion, where a call would cost more than the step.
hot_step = _compiler(no_cpython_wrapper=True, _nrt=False, forceinline=True)
# The same, for sums, which vectorise only if their order may change.
hot_sum = _compiler(no_cpython_wrapper=True, _nrt=False, fastmath={"contract", "reassoc"})

# Numba compiles a function anew for each literal it is called with. These make plain values.
plain_int: Any = np.int64
plain_bool: Any = np.bool_
