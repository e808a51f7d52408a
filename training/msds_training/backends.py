"""The collective operations that training needs, on Horovod, torch.distributed or a single process."""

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
    """The base backend is a single process."""

    rank = local_rank = 0
    size = 1

    def sum(self, values: Tensor) -> Tensor:
        return values

    @property
    def share(self) -> slice:
        """Return the slice of each batch that belongs to this worker."""
        return slice(self.rank, None, self.size)

    def gather_rows(self, mine: Tensor, count: int) -> Tensor:
        """Gather all `count` rows from the workers. Gradients flow back to the worker that owns each row."""
        placed = mine.new_zeros(count, *mine.shape[1:])
        placed[self.share] = mine
        return _Sum.apply(placed, self)

    def sum_gradients(self, parameters: Sequence[Tensor], loss: Tensor) -> Tensor:
        """Sum the gradients and the loss over all workers in one all-reduce, and return the summed loss."""
        own = [(torch.zeros_like(each) if each.grad is None else each.grad).flatten() for each in parameters]
        *summed, loss = self.sum(torch.cat([*own, loss.view(1)])).split([*map(len, own), 1])
        for parameter, gradient in zip(parameters, summed, strict=True):
            parameter.grad = gradient.view_as(parameter)
        return loss[0]

    def gather(self, value: T) -> list[T]:
        """Return every worker's value, in order of rank."""
        return [value]

    def broadcast(self, value: T) -> T:
        """Return rank 0's value on every worker."""
        return self.gather(value if self.rank == 0 else None)[0]  # type: ignore[return-value]

    def close(self) -> None:
        """Wait for all workers, so that none exits while another still needs it."""
        self.gather(None)


class _Sum(torch.autograd.Function):
    """This is a differentiable all-reduce. Horovod's allgather averages in its backward pass, which is wrong here."""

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
        return self._hvd.allgather_object(value, name="gather")  # the default name is the type's, which can differ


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
    """Return the backend that matches the launcher that started this process."""
    if "HOROVOD_RANK" in os.environ:
        return Horovod
    return TorchDistributed if "TORCHELASTIC_RUN_ID" in os.environ else Backend


def check_horovod() -> None:
    """Check that Horovod was built for this torch, because importing a mismatched build can crash the process."""
    remedy = "run training/build-horovod.sh"
    if not (package := find_spec("horovod")) or not package.origin:
        raise UserError(f"Horovod is not installed: {remedy}, or launch with torchrun")
    built_for = json.loads(Path(package.origin).with_name("metadata.json").read_text()).get("pytorch")
    if built_for != torch.__version__:
        raise UserError(f"Horovod was built for torch {built_for}, and this is torch {torch.__version__}: {remedy}")
