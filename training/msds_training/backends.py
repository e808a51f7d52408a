"""The few things that the training loop asks of its fellow workers, from Horovod, torch.distributed or nobody."""

import json
import os
from collections.abc import Sequence
from importlib.util import find_spec
from pathlib import Path
from typing import Any, TypeVar

import torch
import torch.distributed as dist
from torch import Tensor

from msds_spark.errors import UserError

T = TypeVar("T")


class Backend:
    """One process on its own."""

    rank = local_rank = 0
    size = 1

    def sum(self, values: Tensor) -> Tensor:
        return values

    @property
    def share(self) -> slice:
        """This worker's rows of a batch."""
        return slice(self.rank, None, self.size)

    def gather_rows(self, mine: Tensor, count: int) -> Tensor:
        """All `count` rows, from each worker's share. Every worker's gradient flows back to the row's owner."""
        placed = mine.new_zeros(count, *mine.shape[1:])
        placed[self.share] = mine
        return _Sum.apply(placed, self)

    def sum_gradients(self, parameters: Sequence[Tensor], loss: Tensor) -> Tensor:
        """In one exchange with the loss, whose sum is returned."""
        own = [(torch.zeros_like(each) if each.grad is None else each.grad).flatten() for each in parameters]
        *summed, loss = self.sum(torch.cat([*own, loss.view(1)])).split([*map(len, own), 1])
        for parameter, gradient in zip(parameters, summed, strict=True):
            parameter.grad = gradient.view_as(parameter)
        return loss[0]

    def gather(self, value: T) -> list[T]:
        """Every worker's value, in order of rank."""
        return [value]

    def broadcast(self, value: T) -> T:
        """Rank 0's value."""
        return self.gather(value if self.rank == 0 else None)[0]  # type: ignore[return-value]

    def close(self) -> None:
        """No worker may leave while another still needs it."""
        self.gather(None)


class _Sum(torch.autograd.Function):
    """Horovod's own allgather averages in its backward pass, which gives wrong gradients."""

    @staticmethod
    def forward(context: Any, values: Tensor, backend: Backend) -> Tensor:
        context.backend = backend
        return backend.sum(values.clone())

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> tuple[Tensor, None]:
        return context.backend.sum(gradients[0].clone(memory_format=torch.contiguous_format)), None


class Horovod(Backend):
    def __init__(self) -> None:
        check_horovod()
        import horovod.torch as hvd

        hvd.init()
        self._hvd = hvd
        self.rank, self.local_rank, self.size = hvd.rank(), hvd.local_rank(), hvd.size()

    def sum(self, values: Tensor) -> Tensor:
        # A build without NCCL reduces on the CPU.
        moved = values if self._hvd.nccl_built() else values.cpu()
        return self._hvd.allreduce(moved, name="sum", op=self._hvd.Sum).to(values.device)

    def gather(self, value: T) -> list[T]:
        return self._hvd.allgather_object(value, name="gather")  # by default it is named for its type, which can differ


class TorchDistributed(Backend):
    def __init__(self) -> None:
        if not dist.is_initialized():
            dist.init_process_group("cpu:gloo,cuda:nccl" if torch.cuda.is_available() else "gloo")
        self.rank, self.local_rank, self.size = dist.get_rank(), int(os.environ["LOCAL_RANK"]), dist.get_world_size()

    def sum(self, values: Tensor) -> Tensor:
        dist.all_reduce(values)
        return values

    def gather(self, value: T) -> list[T]:
        values: list[Any] = [None] * self.size
        dist.all_gather_object(values, value)
        return values

    def close(self) -> None:
        # A Gloo thread that is still running when Python exits aborts the process.
        dist.barrier()
        dist.destroy_process_group()


def launched_backend() -> type[Backend]:
    """Whichever launcher started this process decides."""
    if "HOROVOD_RANK" in os.environ:
        return Horovod
    return TorchDistributed if "TORCHELASTIC_RUN_ID" in os.environ else Backend


def check_horovod() -> None:
    """Importing a Horovod that was built for another torch can crash the process, so look first."""
    remedy = "run training/build-horovod.sh"
    if not (package := find_spec("horovod")) or not package.origin:
        raise UserError(f"Horovod is not installed: {remedy}, or launch with torchrun")
    built_for = json.loads(Path(package.origin).with_name("metadata.json").read_text()).get("pytorch")
    if built_for != torch.__version__:
        raise UserError(f"Horovod was built for torch {built_for}, and this is torch {torch.__version__}: {remedy}")
