"""Choosing a worker's device and numeric precision."""

from typing import NamedTuple

import numpy as np
import torch

from msds_spark.config import TrainConfig
from msds_spark.errors import UserError


class Hardware(NamedTuple):
    device: torch.device
    is_mixed: bool

    @staticmethod
    def choose(config: TrainConfig, local_rank: int = 0) -> "Hardware":
        gpus = torch.cuda.device_count()
        if config.device == "cpu" or (config.device == "auto" and not gpus):
            # Without hardware support, bfloat16 is slower than float32.
            device, has_bf16 = torch.device("cpu"), torch.cpu._is_avx512_bf16_supported()
        elif local_rank < gpus:
            device = torch.device("cuda", local_rank)
            torch.cuda.set_device(device)
            has_bf16 = torch.cuda.is_bf16_supported(including_emulation=False)
        else:
            raise UserError(
                f"worker {local_rank} of this machine needs a GPU, and torch sees {gpus}; "
                "use fewer workers, or --device cpu"
            )
        torch.set_flush_denormal(True)  # weight decay leaves tiny numbers, on which a CPU is many times slower
        return Hardware(device, has_bf16 if config.precision == "auto" else config.precision == "bf16")

    def autocast(self, is_wanted: bool = True) -> torch.autocast:
        return torch.autocast(self.device.type, torch.bfloat16, enabled=self.is_mixed and is_wanted)

    def tensor(self, values: np.ndarray) -> torch.Tensor:
        return torch.from_numpy(values).to(self.device)
