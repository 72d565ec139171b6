"""Fine-tuning as a job: it trains until another job is waiting, checkpoints, and goes to the back of the queue."""

import shutil
from pkgutil import resolve_name
from typing import Any

import numpy as np
import torch
from django.utils.translation import gettext as _

from inpaint_app.engine.arrays import Array
from inpaint_app.engine.devices import best_device
from inpaint_app.engine.methods.registry import sha256_of
from inpaint_app.engine.networks.storage import read_facts
from inpaint_app.engine.training.trainer import Schedule, Trainer
from inpaint_app.tuning.kinds import KINDS, Recipe
from inpaint_app.tuning.models import OwnModel
from muralsite.durable import replacing
from muralsite.errors import Refusal
from muralsite.jobs.running import Run

# Between checkpoints. So it is about the longest that a restoration waits, and the most that stopping loses.
STINT_SECONDS = 15
# The share of the progress bar that training takes. The rest is the comparison's.
TRAINING = 0.95


def schedule_for(steps: int) -> Schedule:
    # The average must forget the shipped weights well within a short run.
    ema = min(1 - 1 / max(steps / 10, 1), Schedule.ema)
    return Schedule(steps, warmup=max(min(steps // 10, 100), 1), ema=ema, validate_every=max(steps // 20, 100))


class Slice:
    def __init__(self, run: Run, model: OwnModel) -> None:
        self.run, self.model, self.row = run, model, OwnModel.objects.filter(pk=model.pk)
        self.shipped, self.device = KINDS[model.kind].shipped, torch.device(best_device())
        self._still_wanted()
        self.recipe: Recipe = resolve_name(KINDS[model.kind].recipe)(model, self.shipped, self.device)

    def perform(self) -> None:
        if self._train():
            self._conclude()
        else:
            with self.run.finishing():
                self.model.queue()

    def _train(self) -> bool:
        """False if it gave way before the end."""
        model, task = self.model, self.recipe.task()
        draw = task.draw

        def draw_if_wanted(rng: np.random.Generator) -> Array:
            self._still_wanted()
            return draw(rng)

        task.draw = draw_if_wanted
        earlier = read_facts(self.shipped).get("minutes", 0.0)
        trainer = Trainer(task, schedule_for(model.steps), model.folder, self.device, earlier)
        while trainer.step < model.steps:
            try:
                trainer.run(STINT_SECONDS / 60, self._validated)
            except FloatingPointError as error:
                raise Refusal(_("The training diverged at step %(step)d.") % {"step": trainer.step}) from error
            model.step = trainer.step
            self.row.update(step=trainer.step, seconds=trainer.seconds)
            if self.run.is_in_the_way():
                return False
        return True

    def _still_wanted(self) -> None:
        # The page is redrawn whenever this moves, so it moves only with a checkpoint or a new sheet.
        judged = self.model.curve[-1]["step"] + 0.5 if self.model.curve else 0
        self.run.progress(TRAINING * min(max(self.model.step, judged) / self.model.steps, 1))

    def _validated(self, scores: dict[str, Any]) -> None:
        # Steps after the last checkpoint are done again on resuming.
        self.model.curve = [*(row for row in self.model.curve if row["step"] < scores["step"]), scores]
        self.row.update(curve=self.model.curve)

    def _conclude(self) -> None:
        model, best = self.model, self.model.folder / "best.safetensors"
        compared = self.recipe.compare(best, lambda share: self.run.progress(TRAINING + (1 - TRAINING) * share))
        comparison = compared.keep(model.folder)
        with replacing(model.weights) as partial:
            shutil.copyfile(best, partial)
        facts = {"kept_step": read_facts(best)["validation"]["step"], "shipped_sha256": sha256_of(self.shipped)}
        with self.run.finishing():
            self.row.update(comparison=comparison, sha256=sha256_of(model.weights), facts=facts)
        for name in ("best", "checkpoint"):
            (model.folder / f"{name}.safetensors").unlink()
