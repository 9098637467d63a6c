"""Where a torch model runs. Torch is imported only once a device is asked for."""

import functools
from typing import TYPE_CHECKING, Annotated

from pydantic import Field

from armabench.core.errors import InputError

if TYPE_CHECKING:
    import torch

Device = Annotated[
    str,
    Field(pattern=r"^(cpu|auto|mps|cuda(:\d+)?)$", description="cpu, cuda, cuda:N, mps or auto"),
]


@functools.cache
def is_gpu(name: str) -> bool:
    """Tell whether tasks on this device must share one worker.

    `auto` goes by what this machine has.
    """
    if name != "auto":
        return name != "cpu"
    import torch

    return torch.cuda.is_available()


def _forbid_tf32() -> None:
    """Turn TF32 off: it keeps three digits, which would make a forecast depend on its batch."""
    from torch import backends

    backends.cuda.matmul.allow_tf32 = backends.cudnn.allow_tf32 = False
    # From torch 2.9 on, that leaves cuDNN to inherit a general setting, so each operator is set as
    # well. With these alone, any code that reads the old switch would raise an error.
    if hasattr(backends, "fp32_precision"):
        for operator in (backends.cuda.matmul, backends.cudnn.conv, backends.cudnn.rnn):  # type: ignore[attr-defined]
            operator.fp32_precision = "ieee"  # type: ignore[union-attr]


def device_of(name: str) -> "torch.device":
    import torch

    available = {"cuda": torch.cuda.is_available(), "mps": torch.backends.mps.is_available()}
    device = torch.device(name if name != "auto" else "cuda" if available["cuda"] else "cpu")
    if not available.get(device.type, True):
        raise InputError(f"PyTorch finds no {name} device here; set device: cpu or device: auto")
    if device.type == "cuda":
        _forbid_tf32()
    return device
