import json
from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.management.base import BaseCommand, CommandError

from inpaint_app.engine.arrays import Mask, Pixels
from inpaint_app.engine.metrics.registry import METRICS, Metric, MetricError


class Command(BaseCommand):
    help = "Score a picture, alone or against its reference. Needs no server or database."
    requires_system_checks = []

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("image", type=Path)
        parser.add_argument("--reference", type=Path, help="the undamaged picture, for the full-reference metrics")
        parser.add_argument(
            "--mask", type=Path, help="white on damage; adds the metrics of fills, and scores inside it"
        )
        parser.add_argument("--metric", action="append", choices=METRICS, help="only this one; may be repeated")
        parser.add_argument("--json", action="store_true", help="print one JSON object instead of a table")

    def handle(self, *args: Any, image: Path, reference: Path | None, mask: Path | None, **options: Any) -> None:
        def lacks(metric: Metric) -> str:
            if metric.needs_mask and not mask:
                return "--mask"
            return "--reference" if metric.needs_reference and not reference else ""

        names = options["metric"] or [name for name, metric in METRICS.items() if not lacks(metric)]
        metrics = [METRICS[name] for name in dict.fromkeys(names)]
        for option in ("--reference", "--mask"):
            if needy := [metric.label for metric in metrics if lacks(metric) == option]:
                raise CommandError(f"{option} is needed for {', '.join(needy)}.")
        if mask and not any(metric.needs_reference or metric.needs_mask for metric in metrics):
            self.stderr.write("--mask is not used: these metrics judge the whole picture.")
        report = score(metrics, *read(image, reference, mask))
        self.stdout.write(json.dumps(report, indent=2, allow_nan=False) if options["json"] else table(metrics, report))


def read(image: Path, reference: Path | None, mask: Path | None) -> tuple[Pixels, Pixels | None, Mask | None]:
    from annotations.imaging.arrays import read_mask_array, read_srgb
    from annotations.imaging.errors import ImageError

    try:
        pixels = read_srgb(image)
        truth = read_srgb(reference) if reference else None
        damage = read_mask_array(mask, pixels.shape[:2]) if mask else None
    except ImageError as error:
        raise CommandError(error) from error
    if truth is not None and truth.shape != pixels.shape:
        first, second = (f"{array.shape[1]} × {array.shape[0]}" for array in (pixels, truth))
        raise CommandError(f"The sizes differ: {image} is {first}, and its reference {reference} is {second}.")
    return pixels, truth, damage


def score(metrics: list[Metric], image: Pixels, reference: Pixels | None, mask: Mask | None) -> dict[str, Any]:
    """Where there is no score its value is None, and `notes` has the reason under the same key."""
    device = "cpu"
    if any(metric.is_network and not metric.missing() for metric in metrics):
        from inpaint_app.engine.devices import best_device

        device = best_device()

    def measure(chosen: list[Metric], region: Mask | None) -> dict[str, Any]:
        values: dict[str, float | None] = {}
        notes = {}
        for metric in chosen:
            try:
                values[metric.name] = metric.load(device)(image, reference, mask if metric.needs_mask else region)
            except MetricError as error:
                values[metric.name], notes[metric.name] = None, str(error)
        return {**values, "notes": notes}

    report = measure(metrics, None)
    if mask is not None and reference is not None:
        report["inside_mask"] = measure([metric for metric in metrics if metric.needs_reference], mask)
    report["about"] = {
        m.name: {"higher_is_better": m.higher_is_better, "implementation": m.implementation, "weights": m.weights()}
        for m in metrics
    }
    return report


def table(metrics: list[Metric], report: dict[str, Any]) -> str:
    columns = {"Whole image": report}
    if "inside_mask" in report:
        columns["Inside mask"] = report["inside_mask"]
    rows = [["Metric", "Better", *columns]]
    for metric in metrics:
        cells = [cell(metric, scores) for scores in columns.values()]
        rows.append([metric.label, "higher" if metric.higher_is_better else "lower", *cells])
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]
    notes = dict.fromkeys(note for scores in columns.values() for note in scores["notes"].values())
    return "\n\n".join(["\n".join(lines), *notes])


def cell(metric: Metric, scores: dict[str, Any]) -> str:
    if metric.name not in scores:
        return ""
    if scores[metric.name] is None:
        return "not installed" if metric.missing() else "no score"
    return f"{scores[metric.name]:.5g}"
