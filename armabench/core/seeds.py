"""Fingerprints and seeds, derived from what a thing is and never from when it runs."""

import hashlib
import json
import random
import sys


def canonical(value: object) -> str:
    return json.dumps(value, sort_keys=True, separators=(",", ":"))


def fingerprint(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def derive_seed(*parts: object) -> int:
    """A 32-bit seed, the widest that every library here accepts."""
    return int(fingerprint(repr(parts).encode())[:8], 16)


def seed_global_generators(seed: int) -> None:
    """For plug-ins that draw from these, in place of the seed or generator that they are given."""
    import numpy as np

    random.seed(seed)
    np.random.seed(seed)  # noqa: NPY002
    if torch := sys.modules.get("torch"):
        torch.manual_seed(seed)
