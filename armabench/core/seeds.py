"""Fingerprints and seeds, derived from what a thing is and never from when it runs."""

import contextlib
import hashlib
import json
import random
import sys
from collections.abc import Iterator


def canonical(value: object) -> str:
    return json.dumps(value, sort_keys=True, separators=(",", ":"))


def fingerprint(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def derive_seed(*parts: object) -> int:
    """Return a 32-bit seed, the widest that every library here accepts."""
    return int(fingerprint(repr(parts).encode())[:8], 16)


def seed_global_generators(seed: int) -> None:
    """Seed Python, NumPy and torch, for plug-ins that ignore the seed that they are given."""
    import numpy as np

    random.seed(seed)
    np.random.seed(seed if seed < 2**32 else divmod(seed, 2**32))  # noqa: NPY002
    if torch := sys.modules.get("torch"):
        torch.manual_seed(seed)


@contextlib.contextmanager
def keeping_global_generators() -> Iterator[None]:
    """Put the global generators back afterwards, where they are the caller's and not a worker's."""
    import numpy as np

    torch = sys.modules.get("torch")
    python, numpy = random.getstate(), np.random.get_state()  # noqa: NPY002
    state = torch and torch.get_rng_state()
    try:
        yield
    finally:
        random.setstate(python)
        np.random.set_state(numpy)  # noqa: NPY002
        if torch:
            torch.set_rng_state(state)
