"""The collective operations that training needs, on Horovod, torch.distributed or a single process."""

import json
import os
import pickle
import sys
from collections.abc import Callable
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import torch
import torch.distributed as dist
from torch import Tensor, nn

from msds_spark.errors import UserError

Loss = Callable[..., Tensor]
GPU_VARIABLE = "MSDS_GPU"
# A worker may wait this long for the first one to write a checkpoint, or for the slowest to read its data.
GLOO_TIMEOUT_SECONDS = 1800


class Backend:
    """The base backend is a single process."""

    rank = gpu = 0
    size = 1

    def sum(self, values: Tensor) -> Tensor:
        return values

    @property
    def share(self) -> slice:
        """Return the slice of each batch that belongs to this worker."""
        return slice(self.rank, None, self.size)

    def gather_rows(self, mine: Tensor, count: int) -> Tensor:
        """Gather all `count` rows. Every worker must then compute the same loss from them, and divide it by `size`."""
        return _Gather.apply(mine, count, self)

    def differentiating(self, model: nn.Module, loss: Loss) -> Loss:
        """Wrap a function for this worker's loss, so that it leaves in the model the sum of all workers' gradients."""
        trained = [parameter for parameter in model.parameters() if parameter.requires_grad]
        backward = self._backward(model, loss) if self.size > 1 else Backend._backward(self, model, loss)

        def differentiated(*arguments: Any) -> Tensor:
            for parameter in trained:
                parameter.grad = None
            value = backward(*arguments)
            for parameter in trained:
                if parameter.grad is None:  # this is as Horovod has it, so that the number of workers changes nothing
                    parameter.grad = torch.zeros_like(parameter)
            return value.detach()

        return differentiated

    def _backward(self, model: nn.Module, loss: Loss) -> Loss:
        def backward(*arguments: Any) -> Tensor:
            (value := loss(*arguments)).backward()
            return value

        return backward

    def gather[T](self, value: T) -> list[T]:
        """Return every worker's value, in order of rank."""
        return [value]

    def broadcast[T](self, value: T) -> T:
        """Return rank 0's value on every worker. It should be small."""
        return self.gather(value if self.rank == 0 else None)[0]  # type: ignore[return-value]

    def broadcast_tensors(self, tensors: dict[str, Tensor]) -> dict[str, Tensor]:
        """Return rank 0's tensors, which are on the CPU, on every worker."""
        if self.size == 1:
            return tensors
        found = {}
        for name, shape, dtype in self.broadcast([(name, one.shape, one.dtype) for name, one in tensors.items()]):
            found[name] = torch.empty(shape, dtype=dtype) if self.rank else tensors[name].contiguous()
            self._broadcast_into(found[name].view(-1).view(torch.uint8))
        return found

    def _broadcast_into(self, content: Tensor) -> None:
        raise NotImplementedError

    def close(self) -> None:
        """Wait for all workers, so that none exits while another still needs it."""
        self.gather(None)


class _Gather(torch.autograd.Function):
    """Every worker finds the same gradient for the gathered rows, so the backward pass needs no communication."""

    @staticmethod
    def forward(context: Any, mine: Tensor, count: int, backend: Backend) -> Tensor:
        context.backend, placed = backend, mine.new_zeros(count, *mine.shape[1:])
        placed[backend.share] = mine
        return backend.sum(placed)

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> tuple[Tensor, None, None]:
        return gradients[0][context.backend.share] * context.backend.size, None, None


class Horovod(Backend):
    def __init__(self) -> None:
        check_horovod()
        import horovod.torch as hvd

        os.environ.setdefault("HOROVOD_GLOO_TIMEOUT_SECONDS", str(GLOO_TIMEOUT_SECONDS))
        hvd.init()
        self._hvd = hvd
        self.rank, self.size, self.gpu = hvd.rank(), hvd.size(), int(os.environ.get(GPU_VARIABLE, hvd.local_rank()))

    def sum(self, values: Tensor) -> Tensor:
        moved = values if self._hvd.nccl_built() else values.cpu()
        return self._hvd.allreduce(moved, name="sum", op=self._hvd.Sum).to(values.device)

    def _backward(self, model: nn.Module, loss: Loss) -> Loss:
        named = [(name, parameter) for name, parameter in model.named_parameters() if parameter.requires_grad]
        trained, alone = [parameter for _, parameter in named], super()._backward(model, loss)
        if trained[0].is_cuda and not self._hvd.nccl_built():
            raise UserError(f"this Horovod was built for CPUs: {_build('nccl')}, or launch with torchrun")
        # This optimiser never steps. Its hooks send each gradient as soon as the backward pass has made it.
        sender = self._hvd.DistributedOptimizer(torch.optim.SGD(trained), named, op=self._hvd.Sum)

        def backward(*arguments: Any) -> Tensor:
            value = alone(*arguments)
            sender.synchronize()
            return value

        return backward

    def gather[T](self, value: T) -> list[T]:
        # Horovod's own `allgather_object` copies a byte at a time.
        content = torch.frombuffer(bytearray(pickle.dumps(value)), dtype=torch.uint8)
        sizes = self._hvd.allgather(torch.tensor([len(content)]), name="sizes").tolist()
        return [pickle.loads(part.numpy()) for part in self._hvd.allgather(content, name="gather").split(sizes)]

    def _broadcast_into(self, content: Tensor) -> None:
        self._hvd.broadcast_(content, 0, name="broadcast")


class TorchDistributed(Backend):
    def __init__(self) -> None:
        if not dist.is_initialized():
            dist.init_process_group("cpu:gloo,cuda:nccl" if torch.cuda.is_available() else "gloo")
        self.rank, self.size = dist.get_rank(), dist.get_world_size()
        self.gpu = int(os.environ.get(GPU_VARIABLE, os.environ["LOCAL_RANK"]))

    def sum(self, values: Tensor) -> Tensor:
        dist.all_reduce(values)
        return values

    def _backward(self, model: nn.Module, loss: Loss) -> Loss:
        wrapped = nn.parallel.DistributedDataParallel(_WithLoss(model, loss), find_unused_parameters=True)

        def backward(*arguments: Any) -> Tensor:
            value = wrapped(lambda: arguments)  # it would copy the arguments themselves
            (value * self.size).backward()  # it averages the gradients
            return value

        return backward

    def gather[T](self, value: T) -> list[T]:
        values: list[Any] = [None] * self.size
        dist.all_gather_object(values, value)
        return values

    def _broadcast_into(self, content: Tensor) -> None:
        dist.broadcast(content, 0)

    def close(self) -> None:
        # A Gloo thread that is still running when Python exits aborts the process.
        group: Any = dist.new_group(backend="gloo")  # Older torch refuses a group that has NCCL too.
        dist.monitored_barrier(group)
        dist.destroy_process_group()


class _WithLoss(nn.Module):
    """DistributedDataParallel prepares for the backward pass in `forward`, so the whole loss is computed there."""

    def __init__(self, model: nn.Module, loss: Loss) -> None:
        super().__init__()
        self.trained = nn.ParameterList(parameter for parameter in model.parameters() if parameter.requires_grad)
        self._loss, self._smallest = loss, [min(self.trained, key=torch.numel)]

    def forward(self, arguments: Callable[[], tuple]) -> Tensor:
        # A worker with no rows must still reach a parameter, or it would never join the reduction.
        return self._loss(*arguments()) + 0 * self._smallest[0].sum()


def launched_backend() -> type[Backend]:
    """Return the backend that matches the launcher that started this process."""
    if "HOROVOD_RANK" in os.environ:
        return Horovod
    return TorchDistributed if "TORCHELASTIC_RUN_ID" in os.environ else Backend


def check_horovod() -> None:
    """Check that Horovod was built for this torch, because importing a mismatched build can crash the process."""
    remedy = _build("nccl" if torch.cuda.device_count() else "cpu")
    if not (package := find_spec("horovod")) or not package.origin:
        raise UserError(f"Horovod is not installed: {remedy}, or launch with torchrun")
    built_for = json.loads(Path(package.origin).with_name("metadata.json").read_text()).get("pytorch")
    if built_for != torch.__version__:
        raise UserError(f"Horovod was built for torch {built_for}, and this is torch {torch.__version__}: {remedy}")


def _build(kind: str) -> str:
    return f"run `{sys.executable} -m msds_training.build_horovod {kind}`"
