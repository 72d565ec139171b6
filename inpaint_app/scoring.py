"""A restoration's scores, before and after: alone, and against the ground truth where there is one."""

from collections.abc import Callable
from functools import cache
from itertools import compress
from statistics import fmean
from typing import Any

from annotations.imaging.arrays import srgb_array
from annotations.imaging.pyramid import open_level
from inpaint_app.engine.arrays import Mask, Pixels
from inpaint_app.engine.metrics.registry import METRICS, Metric, MetricError, Scorer
from inpaint_app.engine.regions import crops_around
from inpaint_app.engine.sparse import Box, SparseMask
from inpaint_app.models import GroundTruth, Restoration, Score
from inpaint_app.signals import losses_judged

# At native resolution and close around the fills: scaled down or whole, a wall would hide them.
CROP_SIDE, MOST_CROPS = 256, 12
# For each of a score's fields, its value on one crop or why it has none.
Values = dict[str, float | MetricError]


def installed_metrics(*, with_reference: bool = False) -> list[Metric]:
    return [each for each in METRICS.values() if (with_reference or not each.needs_reference) and not each.missing()]


def device_for(metric: Metric) -> str:
    if not metric.is_network:
        return "cpu"
    # Imported late, so that a worker which only builds tiles never pays for torch.
    from inpaint_app.engine.devices import best_device

    return best_device()


def boxes_for(metric: Metric, damage: SparseMask) -> list[Box]:
    """A comparison with the truth covers the whole mural, unless a network would take many minutes over it."""
    small = damage.frame.width * damage.frame.height <= MOST_CROPS * CROP_SIDE**2
    if metric.needs_reference and (small or not metric.is_network):
        return [damage.frame]
    return crops_around(damage, CROP_SIDE, MOST_CROPS)


def measure(restoration: Restoration, progress: Callable[[float], None]) -> list[Score]:
    archive, original = restoration.archive, open_level(restoration.mural.working_path)
    truth = GroundTruth.objects.filter(mural=restoration.mural).first()
    fills = archive.mask()
    # The simulated damage itself, so that restorations with other masks or margins are judged on the same pixels.
    damage = truth.damage() if truth else fills

    @cache
    def read(box: Box) -> tuple[Pixels, Pixels, Pixels | None]:
        reference = srgb_array(open_level(truth.source.working_path).crop(*box)) if truth else None
        return srgb_array(original.crop(*box)), srgb_array(archive.composite(box)), reference

    metrics = installed_metrics(with_reference=truth is not None)
    scores: list[Score] = []

    def advance(share: float) -> None:
        progress((len(scores) + share) / len(metrics))

    for metric in metrics:
        score = Score(restoration=restoration, metric=metric.name, implementation=metric.implementation)
        try:
            scorer = metric.load(device_for(metric))
        except MetricError as error:
            score.crops, score.problem = [], str(error)
        else:
            if metric.ranks_losses:
                # Before there were fills, there was nothing for it to judge.
                score.crops, score.after = [damage.frame], judge_losses(restoration, scorer, advance)
            else:
                region = fills if metric.needs_mask else damage
                score.crops, values = boxes_for(metric, region), []
                for index, box in enumerate(score.crops):
                    advance(index / len(score.crops))
                    values.append(_before_and_after(scorer, *read(box), region.read(box)))
                _average(score, values)
        score.weights, score.higher_is_better = metric.weights(), metric.higher_is_better
        scores.append(score)
    return scores


def judge_losses(restoration: Restoration, scorer: Scorer, progress: Callable[[float], None]) -> float:
    """Every fill, however large the wall, since the worst may be anywhere. Returns the score of them all."""
    archive = restoration.archive
    critic: Any = scorer.measure
    verdict = critic.judge(lambda box: srgb_array(archive.composite(box)), archive.mask(), progress)
    losses_judged.send(restoration, losses=verdict.losses)
    return verdict.quality


def _before_and_after(scorer: Scorer, before: Pixels, after: Pixels, reference: Pixels | None, damage: Mask) -> Values:
    regions = {"": damage if scorer.metric.needs_mask else None}
    if scorer.metric.needs_reference:
        regions["_inside"] = damage
    values: Values = {}
    for field, picture in (("before", before), ("after", after)):
        for suffix, region in regions.items():
            try:
                values[field + suffix] = scorer(picture, reference, region)
            except MetricError as error:
                values[field + suffix] = error
    return values


def _average(score: Score, values: list[Values]) -> None:
    """Over the crops that have every number, so that before and after are comparable; failing that, over all."""
    complete = [all(isinstance(value, float) for value in each.values()) for each in values]
    if any(complete):
        score.crops, values = list(compress(score.crops, complete)), list(compress(values, complete))
    for field in values[0]:
        numbers = [value for each in values if isinstance(value := each[field], float)]
        if len(numbers) == len(values):
            setattr(score, field, fmean(numbers))
        else:
            score.problem = next(str(each[field]) for each in values if isinstance(each[field], MetricError))
