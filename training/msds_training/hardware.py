"""Choosing a worker's device and numeric precision."""

import ctypes
import platform
import sys
import warnings
from typing import NamedTuple

import numpy as np
import torch

from msds_spark.config import TrainConfig
from msds_spark.errors import UserError

M_TRIM_THRESHOLD, M_MMAP_THRESHOLD = -1, -3


class Hardware(NamedTuple):
    device: torch.device
    is_mixed: bool
    is_quantised: bool = False
    """If true, a model that can do so scores with 8-bit matrices."""

    @staticmethod
    def choose(config: TrainConfig, gpu: int = 0) -> Hardware:
        """Choose the CPU, or the GPU of this number."""
        if device := None if config.device == "cpu" else _gpu(gpu, is_required=config.device == "cuda"):
            has_bf16 = torch.cuda.is_bf16_supported(including_emulation=False)
        else:
            # Without hardware support, bfloat16 is slower than float32.
            device, has_bf16 = torch.device("cpu"), torch.cpu._is_avx512_bf16_supported()
            _keep_freed_memory()
        torch.set_flush_denormal(True)  # weight decay leaves tiny numbers, on which a CPU is many times slower
        if config.precision == "int8" and (device.type != "cpu" or platform.machine() not in ("x86_64", "AMD64")):
            raise UserError("--precision int8 is for scoring on an x86 CPU; add --device cpu, or drop it")
        is_mixed = has_bf16 if config.precision in ("auto", "int8") else config.precision == "bf16"
        return Hardware(device, is_mixed, config.precision == "int8")

    def autocast(self, is_wanted: bool = True) -> torch.autocast:
        return torch.autocast(self.device.type, torch.bfloat16, enabled=self.is_mixed and is_wanted)

    def tensor(self, values: np.ndarray) -> torch.Tensor:
        return moved(values, self.device)


def moved(values: np.ndarray | torch.Tensor, device: torch.device) -> torch.Tensor:
    """Put values on a device. A copy from pinned memory does not wait for the GPU to finish its earlier work."""
    tensor = torch.as_tensor(values)
    return tensor.pin_memory().to(device, non_blocking=True) if tensor.is_cpu and device.type == "cuda" else tensor


def _keep_freed_memory() -> None:
    """By default glibc gives back each large tensor's memory, and the next step takes a fault on every page again."""
    if sys.platform == "linux" and (mallopt := getattr(ctypes.CDLL(None), "mallopt", None)):
        mallopt(M_MMAP_THRESHOLD, 32 << 20)
        mallopt(M_TRIM_THRESHOLD, 1 << 30)


def _gpu(number: int, is_required: bool) -> torch.device | None:
    """Start using a GPU. If there is none that torch can use, and none is required, return None."""
    count = torch.cuda.device_count()
    if number >= count and (count or is_required):
        raise UserError(
            f"worker {number} of this machine needs a GPU, and torch sees {count}; use fewer workers, or --device cpu"
        )
    if not count:
        return None
    try:
        # The count comes from the driver, which also lists a GPU that is too old or too new for this torch.
        with warnings.catch_warnings(action="ignore"):
            torch.cuda.set_device(number)
            torch.ones(1, device="cuda").add(1).item()
    except (RuntimeError, AssertionError) as error:
        problem = f"torch cannot use GPU {number} ({str(error).strip().splitlines()[0][:200]})"
        if is_required:
            raise UserError(f"{problem}; install a torch that suits the driver, or use --device cpu") from None
        print(f"msds: {problem}, so this runs on the CPU", file=sys.stderr)
        return None
    return torch.device("cuda", number)
