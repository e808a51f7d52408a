"""Replaying a training pass as CUDA graphs, since launching its kernels one by one takes longer than running them."""

import warnings
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

import torch
from torch import Tensor

from msds_training.models.packing import Pack, Shape

MOST_GRAPHS = 24


class Stage(NamedTuple):
    """A stage is a run of layers. Its gradients are ready, and can be sent, while earlier stages compute theirs."""

    run: Callable[..., Tensor]
    """This takes a pack, the states and the weights, and returns the next states."""
    weights: Sequence[Tensor]


class Graphs:
    def __init__(self) -> None:
        self._pool = torch.cuda.graph_pool_handle()
        self._seen: set[Shape] = set()
        self._captured: dict[Shape, tuple[Pack, Any]] = {}
        self._awaits_backward = False

    def run(self, stages: Sequence[Stage], pack: Pack, states: Tensor) -> Tensor | None:
        """Run the stages as graphs. Return None if this shape is new, or an earlier pass still needs their memory."""
        if self._awaits_backward:
            return None
        if pack.shape in self._seen and pack.shape not in self._captured and len(self._captured) < MOST_GRAPHS:
            self._captured[pack.shape] = pack, self._capture(stages, pack, states)
        self._seen.add(pack.shape)
        if pack.shape not in self._captured:
            return None
        captured, replays = self._captured[pack.shape]
        if captured is not pack:
            captured.numbers.copy_(pack.numbers)
        for replay, stage in zip(replays, stages, strict=True):
            states = replay(states, *stage.weights)
        self._awaits_backward, states = True, states.clone()
        states.register_hook(self._release)
        return states

    def _capture(self, stages: Sequence[Stage], pack: Pack, states: Tensor) -> Any:
        # Detached weights share the real ones' memory, and not the hooks that send gradients to other workers.
        arguments = tuple(
            (states.detach().clone().requires_grad_(), *(one.detach().requires_grad_(one.requires_grad) for one in own))
            for _, own in stages
        )
        runs = tuple(partial(stage.run, pack) for stage in stages)
        with torch.random.fork_rng([states.device]), warnings.catch_warnings():
            # torch warms up on one stream and captures on another, and then warns of that.
            warnings.filterwarnings("ignore", "The AccumulateGrad node's stream does not match")
            return torch.cuda.make_graphed_callables(runs, arguments, num_warmup_iters=1, pool=self._pool)

    def _release(self, gradient: Tensor) -> None:
        self._awaits_backward = False
