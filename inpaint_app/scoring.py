"""No-reference scores of a restoration, before and after."""

from collections.abc import Callable
from statistics import fmean

from annotations.imaging.arrays import srgb_array
from annotations.imaging.pyramid import open_level
from inpaint_app.engine.metrics.registry import METRICS, Metric, MetricError
from inpaint_app.engine.regions import crops_around
from inpaint_app.models import Restoration, Score

# At native resolution and close around the fills: scaled down or whole, a wall would hide them.
CROP_SIDE, MOST_CROPS = 256, 12


def installed_metrics() -> list[Metric]:
    return [metric for metric in METRICS.values() if not metric.needs_reference and not metric.missing()]


def device_for(metric: Metric) -> str:
    if not metric.is_network:
        return "cpu"
    # Imported late, so that a worker which only builds tiles never pays for torch.
    from inpaint_app.engine.devices import best_device

    return best_device()


def measure(restoration: Restoration, progress: Callable[[float], None]) -> list[Score]:
    archive, original = restoration.archive, open_level(restoration.mural.working_path)
    boxes = crops_around(archive.mask(), CROP_SIDE, MOST_CROPS)
    pairs = {box: (srgb_array(original.crop(*box)), srgb_array(archive.composite(box))) for box in boxes}
    metrics, scores = installed_metrics(), []
    for number, metric in enumerate(metrics):
        values, problem = {}, ""
        for index, (box, pair) in enumerate(pairs.items()):
            progress((number + index / len(pairs)) / len(metrics))
            try:
                values[box] = [metric.load(device_for(metric))(crop) for crop in pair]
            except MetricError as error:
                problem = str(error)
        before, after = map(fmean, zip(*values.values(), strict=True)) if values else (None, None)
        scores.append(
            Score(
                restoration=restoration,
                metric=metric.name,
                implementation=metric.implementation,
                weights=metric.weights(),
                higher_is_better=metric.higher_is_better,
                crops=list(values),
                before=before,
                after=after,
                problem="" if values else problem,
            )
        )
    return scores
