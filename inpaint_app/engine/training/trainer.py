"""The one training loop. A `Task` says what to learn; this keeps the run."""

import copy
import json
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

import numpy as np
import torch
from PIL import Image
from safetensors.torch import load_file
from torch import Tensor, distributed, nn
from torch.utils.data import DataLoader, Dataset

from inpaint_app.engine.arrays import Array, Pixels
from inpaint_app.engine.devices import has_bfloat16
from inpaint_app.engine.networks.storage import read_facts, save_network, write_tensors


class Task(Protocol):
    # "network" is averaged and exported; others, such as a discriminator, are only checkpointed.
    modules: nn.ModuleDict
    optimizers: list[torch.optim.Optimizer]

    # Draws one batch. It is sent to loader processes, so it must pickle and hold nothing on a GPU.
    draw: Callable[[np.random.Generator], Array]

    def losses(self, batch: Tensor, step: int) -> Iterator[Tensor]:
        """Yield one loss for each optimizer. Each is applied before the next is asked for."""

    def validate(self, network: nn.Module) -> tuple[dict[str, float], Pixels]:
        """Scores on held-out murals, of which "loss" picks the checkpoint, and a sheet to look at."""


@dataclass(frozen=True)
class Schedule:
    steps: int
    seed: int = 0
    warmup: int = 100
    # The rate is flat until this last share, so a run can be lengthened or cut short on resuming.
    cooldown: float = 0.4
    ema: float = 0.998
    validate_every: int = 500

    def rate(self, step: int) -> float:
        return min(1.0, (step + 1) / self.warmup, (self.steps - step) / max(self.cooldown * self.steps, 1))


@dataclass
class Batches(Dataset[tuple[int, Array]]):
    """All chance comes from the step's number, so no generator state needs saving and any process can draw it."""

    draw: Callable[[np.random.Generator], Array]
    seed: int
    rank: int = 0

    def __getitem__(self, step: int) -> tuple[int, Array]:
        rng = np.random.default_rng([self.seed, step, self.rank])
        return int(rng.integers(2**62)), self.draw(rng)


class Trainer:
    """Keeps `checkpoint.safetensors`, `best.safetensors`, `log.jsonl` and `sheet-*.jpg` in `folder`.

    Under `torchrun` each process draws its own batches, their gradients are averaged, and the first keeps the files.
    """

    def __init__(
        self, task: Task, schedule: Schedule, folder: Path, device: torch.device, earlier_minutes: float = 0.0
    ) -> None:
        """`earlier_minutes` is how long the weights to fine-tune had been trained."""
        self.earlier_minutes = earlier_minutes
        self.rank = distributed.get_rank() if distributed.is_initialized() else 0
        self.task, self.schedule, self.folder, self.device = task, schedule, folder, device
        self.average = copy.deepcopy(task.modules["network"]).eval().requires_grad_(False)
        self.saved = nn.ModuleDict({"task": task.modules, "average": self.average})
        self.groups = [(group, group["lr"]) for optimizer in task.optimizers for group in optimizer.param_groups]
        self.checkpoint = folder / "checkpoint.safetensors"
        self.step, self.seconds, self.best = 0, 0.0, float("inf")
        folder.mkdir(parents=True, exist_ok=True)
        if self.checkpoint.exists():
            self._resume()

    def run(
        self, minutes: float = float("inf"), report: Callable[[dict[str, Any]], None] = print, loaders: int = 0
    ) -> None:
        """Train until the schedule or the time budget ends. Running again continues bit for bit on a CPU."""
        if not self.step:
            # Weights to fine-tune stay the best until something beats them.
            self._validate(report)
        saved_at = started = time.monotonic()
        deadline = started + minutes * 60
        batches, steps = Batches(self.task.draw, self.schedule.seed, self.rank), range(self.step, self.schedule.steps)
        for seed, batch in DataLoader(batches, batch_size=None, sampler=steps, num_workers=loaders):
            torch.manual_seed(seed)
            self._advance(batch.to(self.device))
            self.seconds += time.monotonic() - started
            if self.step % self.schedule.validate_every == 0 or self.step == self.schedule.steps:
                self._validate(report)
            if time.monotonic() - saved_at > 60:
                self._save()
                saved_at = time.monotonic()
            started = time.monotonic()
            # Together, or one process would wait for ever on another that had stopped.
            if self._averaged(torch.tensor(float(started >= deadline), device=self.device)):
                break
        self._save()

    def _advance(self, batch: Tensor) -> None:
        for group, peak in self.groups:
            group["lr"] = peak * self.schedule.rate(self.step)
        losses = self.task.losses(batch, self.step)
        for optimizer in self.task.optimizers:
            with torch.autocast(self.device.type, torch.bfloat16, enabled=has_bfloat16(self.device)):
                loss = next(losses)
            if not self._averaged(loss.detach().clone()).isfinite():
                raise FloatingPointError(f"The loss is {loss.item()} at step {self.step}; the checkpoint is untouched.")
            optimizer.zero_grad()
            loss.backward()
            for parameter in (each for group in optimizer.param_groups for each in group["params"]):
                if parameter.grad is not None:
                    self._averaged(parameter.grad)
            optimizer.step()
        self.step += 1
        share = 1 - min(self.schedule.ema, self.step / (self.step + 9))
        live = self.task.modules["network"].state_dict()
        for name, value in self.average.state_dict().items():
            value.copy_(value.lerp(live[name], share) if value.is_floating_point() else live[name])

    def _averaged(self, tensor: Tensor) -> Tensor:
        """In place, over all processes."""
        if distributed.is_initialized():
            distributed.all_reduce(dense := tensor.contiguous())
            tensor.copy_(dense / distributed.get_world_size())
        return tensor

    def _validate(self, report: Callable[[dict[str, Any]], None]) -> None:
        if self.rank:
            return
        with torch.no_grad():
            scores, sheet = self.task.validate(self.average)
        row = {"step": self.step, "minutes": round(self.seconds / 60, 1), **scores}
        Image.fromarray(sheet).save(self.folder / f"sheet-{self.step:07}.jpg", quality=92)
        with (self.folder / "log.jsonl").open("a") as log:
            print(json.dumps(row), file=log)
        if scores["loss"] < self.best:
            self.best = scores["loss"]
            minutes = round(self.earlier_minutes + self.seconds / 60, 1)
            save_network(self.folder / "best.safetensors", self.average, validation=row, minutes=minutes)
            # Or a run resumed from an earlier checkpoint would take worse weights for its best.
            self._save()
        report(row)

    def _save(self) -> None:
        if self.rank:
            return
        tensors = dict(self.saved.state_dict())
        for number, optimizer in enumerate(self.task.optimizers):
            for index, state in optimizer.state_dict()["state"].items():
                tensors |= {f"optimizer.{number}.{index}.{name}": value for name, value in state.items()}
        write_tensors(self.checkpoint, tensors, {"step": self.step, "seconds": self.seconds, "best": self.best})

    def _resume(self) -> None:
        tensors, facts = load_file(self.checkpoint), read_facts(self.checkpoint)
        self.step, self.seconds, self.best = facts["step"], facts["seconds"], facts["best"]
        states = [optimizer.state_dict() for optimizer in self.task.optimizers]
        for key in [key for key in tensors if key.startswith("optimizer.")]:
            _, number, index, name = key.split(".")
            states[int(number)]["state"].setdefault(int(index), {})[name] = tensors.pop(key)
        self.saved.load_state_dict(tensors)
        for optimizer, state in zip(self.task.optimizers, states, strict=True):
            optimizer.load_state_dict(state)
        # Loading replaces each optimizer's groups.
        groups = [group for optimizer in self.task.optimizers for group in optimizer.param_groups]
        self.groups = [(group, peak) for group, (_, peak) in zip(groups, self.groups, strict=True)]
