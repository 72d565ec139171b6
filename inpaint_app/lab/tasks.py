"""The laboratory's jobs. Each imports what it needs, so that a worker starts without SciPy or Matplotlib."""

import tempfile
import time
import zipfile
from collections import Counter
from dataclasses import asdict, fields
from functools import partial
from itertools import count
from pathlib import Path
from typing import Any

from django.conf import settings
from django.utils.translation import gettext as _

from inpaint_app.engine.arrays import Pixels
from inpaint_app.lab.arguments import explained
from inpaint_app.lab.collected import clean_walls, damaged_walls, samples_of
from inpaint_app.lab.experiment.design import Design
from inpaint_app.lab.experiment.store import Store, write_text
from inpaint_app.lab.models import LabRun
from inpaint_app.lab.walls import Wall
from inpaint_app.tuning.methods import find
from muralsite.durable import replacing
from muralsite.errors import Refusal
from muralsite.jobs.running import Run, job_task

# How long an experiment keeps a worker before whatever has queued meanwhile gets its turn.
SLICE_SECONDS = 20


@job_task
def run_experiment(run: Run) -> None:
    from inpaint_app.lab.experiment.cases import prepare
    from inpaint_app.lab.experiment.report import write_report
    from inpaint_app.lab.experiment.running import Runner

    lab = LabRun.objects.get(pk=run.job.subject)
    store = Store(lab.folder)
    if not store.plan_path.exists():
        sources = clean_walls(lab.collection), damaged_walls(lab.collection), _samples(lab)
        prepare(store, _from_options(Design, lab), *sources, lambda: run.progress(0))
    if "inputs.zip" not in lab.files:
        _zip(lab.folder / "inputs", lab.folder / "inputs.zip")
    # Once, so that the experiment outlives a model's deletion.
    for method in set(lab.options["methods"]) - set(store.methods()):
        store.add_method(method, find(lab.collection_id, method))
    runner = Runner(store)
    end, total = time.monotonic() + SLICE_SECONDS, len(runner.pairs)
    for done in runner.run(run.progress):
        run.progress(done / total)
        if done < total and time.monotonic() > end:
            with run.finishing():
                LabRun.objects.filter(pk=lab.pk).update(summary={**lab.summary, "done": done, "total": total})
                lab.resume()
            return
    tables, notes = write_report(store, runner.absent, lab.title)
    headline = [asdict(table) for table in tables if table.key in ("whole", "real", "paired", "cost")]
    _finish(run, {"tables": headline, "notes": notes, "not_installed": list(runner.absent.values())})


@job_task
@explained()
def check_realism(run: Run) -> None:
    from inpaint_app.lab.realism import comparisons
    from inpaint_app.lab.realism_report import render

    lab = LabRun.objects.get(pk=run.job.subject)
    walls, samples, options = damaged_walls(lab.collection), _samples(lab), lab.options
    if not walls and not samples:
        raise Refusal(_("There is no real damage to measure. Mask a mural, or add damage samples."))
    cases = ((wall.name, picture, mask) for wall in walls for _box, picture, mask in wall.damaged_windows())
    # An estimate, since a large mural has several windows.
    steps, done = (len(walls) * len(options["kinds"]) + sum(map(len, samples.values()))) * options["repeats"], count()
    sections = comparisons(
        cases,
        options["kinds"],
        samples,
        lambda: run.progress(min(next(done) / steps, 0.99)),
        repeats=options["repeats"],
        seed=options["seed"],
    )
    write_text(lab.folder / "report.html", render(sections))
    _finish(run, {"cases": sum(len(groups[0].cases) for groups in sections.values())})


@job_task
def make_dataset(run: Run) -> None:
    from inpaint_app.lab.dataset import Recipe, build_dataset

    def read(wall: Wall) -> Pixels:
        return wall.pixels(wall.open())

    lab = LabRun.objects.get(pk=run.job.subject)
    walls, recipe = clean_walls(lab.collection), _from_options(Recipe, lab)
    with tempfile.TemporaryDirectory(dir=settings.DATA_DIR / "tmp") as scratch:
        manifest = build_dataset(
            [(wall.name, partial(read, wall)) for wall in walls],
            Path(scratch),
            recipe,
            {kind: photographs for kind, photographs in _samples(lab).items() if kind in recipe.kinds},
            lambda done, total: run.progress(done / total),
            {wall.name: wall.marked for wall in walls},
        )
        _zip(Path(scratch), lab.folder / "dataset.zip")
    crops = Counter(crop["split"] for crop in manifest["crops"])
    _finish(run, {"train": crops["train"], "test": crops["test"], "skipped": manifest["skipped"]})


def _samples(lab: LabRun) -> dict[str, dict[str, Pixels]]:
    return samples_of(lab.collection) if lab.options["use_samples"] else {}


def _from_options(kind: Any, lab: LabRun) -> Any:
    return kind(**{field.name: lab.options[field.name] for field in fields(kind) if field.name in lab.options})


def _zip(folder: Path, path: Path) -> None:
    with replacing(path) as unfinished, zipfile.ZipFile(unfinished, "w") as archive:
        for file in sorted(folder.rglob("*.*")):
            archive.write(file, file.relative_to(folder))


def _finish(run: Run, summary: dict[str, Any]) -> None:
    with run.finishing():
        LabRun.objects.filter(pk=run.job.subject).update(summary=summary)
