"""How the restoring networks are fine-tuned, and compared with the shipped ones."""

from contextlib import suppress
from dataclasses import replace
from itertools import cycle, islice
from pathlib import Path

import numpy as np
import torch
from django.utils.translation import gettext as _

from annotations.imaging.arrays import read_srgb
from inpaint_app.engine.methods.base import Progress
from inpaint_app.engine.methods.registry import METHODS
from inpaint_app.engine.metrics.registry import METRICS, MetricError
from inpaint_app.engine.networks.diffusion_unet import DiffusionUNet
from inpaint_app.engine.networks.line_guided import LineGuidedNet
from inpaint_app.engine.networks.storage import load_network
from inpaint_app.engine.networks.unet import FillUNet
from inpaint_app.engine.training.cases import draw_damage
from inpaint_app.engine.training.crops import Crops
from inpaint_app.engine.training.diffusion_task import DiffusionTask
from inpaint_app.engine.training.fill_task import FillTask
from inpaint_app.engine.training.line_task import LineTask
from inpaint_app.engine.training.trainer import Task
from inpaint_app.pipeline import restored
from inpaint_app.scoring import device_for
from inpaint_app.tuning.comparison import Comparison, Figure
from inpaint_app.tuning.models import OwnModel
from inpaint_app.tuning.paint import Paint

# Of the rate at which each network was first trained.
RATE = 0.15
# Fewer than in a training from scratch, since every slice draws them anew.
MASKS = 100
# Held-out crops that choose the checkpoint, that compare the result, and that are shown.
JUDGED, CASES, SHOWN = 10, 12, 4


class Restoring:
    method: str

    def __init__(self, model: OwnModel, shipped: Path, device: torch.device) -> None:
        self.model, self.shipped, self.device, self.paint = model, shipped, device, Paint(model)

    def crops(self) -> tuple[Crops, Crops]:
        return self.paint.training(), Crops(self.paint.for_choosing)

    def compare(self, tuned: Path, progress: Progress) -> Comparison:
        """Through the whole method, since that is what a user gets."""
        rivals = [replace(METHODS[self.method], weights=weights) for weights in (self.shipped, tuned)]
        rng, cases = np.random.default_rng(1), []
        for seed, path in enumerate(islice(cycle(self.paint.for_comparing), CASES)):
            progress(seed / CASES)
            hole = draw_damage(rng, len(truth := read_srgb(path)), 0.18)
            cases.append((truth, hole, [restored(truth, hole, rival, seed) for rival in rivals]))
        figures = []
        for metric in (METRICS[name] for name in ("lpips", "ssim", "psnr")):
            with suppress(MetricError):
                scorer, scores = metric.load(device_for(metric)), []
                for truth, hole, fills in cases:
                    progress(1)
                    scores.append([scorer(fill, truth, hole) for fill in fills])
                old, new = zip(*scores, strict=True)
                figures.append(Figure(metric.label, metric.higher_is_better, old, new, metric.decimals))
        note = _(
            "%(method)s, with each set of weights, on %(cases)d simulated losses in paint that was never trained on "
            "(held-out squares: %(squares)d). Scored inside the losses. SSIM and PSNR reward blur, so look too."
        ) % {"method": _(rivals[0].label), "cases": CASES, "squares": len(self.paint.for_comparing)}
        pictures = [[np.where(hole[..., None], np.uint8(255), truth), *fills, truth] for truth, hole, fills in cases]
        return Comparison(figures, [_("Damaged"), _("Shipped"), _("Fine-tuned"), _("Truth")], pictures[:SHOWN], note)


class Diffusion(Restoring):
    method = "apldiff-fast"

    def task(self) -> Task:
        network = load_network(self.shipped, DiffusionUNet)
        return DiffusionTask(
            *self.crops(),
            self.device,
            network,
            batch=8,
            crop=80,
            steps=self.model.steps,
            decayed=True,
            rate=RATE,
            masks=MASKS,
            judged=JUDGED,
        )


class Lines(Restoring):
    method = "line-guided"

    def task(self) -> Task:
        network = load_network(self.shipped, LineGuidedNet)
        return LineTask(*self.crops(), self.device, network, batch=8, crop=96, rate=RATE, masks=MASKS, judged=JUDGED)


class Fill(Restoring):
    method = "auto"

    def task(self) -> Task:
        # By L1 alone, so that it needs no download. Auto takes its fine texture from the wall in any case.
        task = FillTask(
            *self.crops(),
            self.device,
            network=load_network(self.shipped, FillUNet),
            batch=8,
            crop=96,
            masks=MASKS,
            vgg=None,
            perceptual_from=0,
            perceptual_batch=0,
        )
        for group in task.optimizers[0].param_groups:
            group["lr"] *= RATE
        return task
