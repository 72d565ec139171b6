import io
import time
from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

from django.conf import settings

from annotations.imaging import Cell
from annotations.imaging.arrays import from_array, png_bytes
from annotations.imaging.files import open_upright
from annotations.imaging.pyramid import open_level
from annotations.ingest import AlreadyHere, add_mask, add_photograph
from annotations.models import Collection
from inpaint_app.archive import write_archive
from inpaint_app.engine.methods.registry import load_filler
from inpaint_app.engine.sparse import SparseMask
from inpaint_app.lines import drawing_record, network_record
from inpaint_app.models import Restoration, Score
from inpaint_app.outside import OutsideFills
from inpaint_app.pipeline import fills
from inpaint_app.scoring import installed_metrics, measure
from inpaint_app.spreading import Spreading, lend_a_hand
from inpaint_app.tuning.methods import method_for
from muralsite import __version__
from muralsite.jobs.models import Job, Queue
from muralsite.jobs.running import Run, job_task

# Filled pixels.
QUICKLY_JUDGED = 2_000_000


@job_task
def restore(run: Run) -> None:
    started, restoration = time.monotonic(), Restoration.objects.get(pk=run.job.subject)
    mural, method = restoration.mural, method_for(restoration)
    mask, damage = restoration.masks()
    follows = method.takes_lines and not restoration.ignore_lines
    lines = restoration.lines_in(mask) if follows else SparseMask(mural.width, mural.height)
    photograph = open_level(mural.working_path)
    shared = partial(Spreading, run, method)
    filled = fills(photograph, mural.title, mask, method, restoration.seed, filling(run), damage, lines, shared)
    finish(
        run,
        restoration,
        file=write_fills(run, restoration, filled),
        filled_pixels=mask.count(),
        # Other than was asked for only if an upgrade has replaced the shipped weights meanwhile.
        weights_sha256=method.weights_sha256(),
        device=load_filler(method).device,
        seconds=time.monotonic() - started,
        **drawing_record(lines),
        **network_record(method, lines),
    )


@job_task
def fill_share(run: Run) -> None:
    lend_a_hand(run)


@job_task
def take_result(run: Run) -> None:
    restoration = Restoration.objects.get(pk=run.job.subject)
    name, (mask, _damage) = restoration.upload_name, restoration.masks()
    result = open_upright(settings.DATA_DIR / restoration.upload, name)
    taken = OutsideFills(result, name, open_level(restoration.mural.working_path), mask, filling(run))
    file = write_fills(run, restoration, taken)
    finish(run, restoration, file=file, filled_pixels=mask.count(), ignored_pixels=taken.ignored)


def filling(run: Run) -> Callable[[float], None]:
    # The last tenth is for writing tiles.
    return lambda share: run.progress(0.9 * share)


def write_fills(run: Run, restoration: Restoration, filled: Iterable[tuple[Cell, bytes, bytes]]) -> str:
    file = f"murals/{restoration.mural_id}/restoration-{restoration.pk}-{run.job.attempt}.zip"
    write_archive(settings.DATA_DIR / file, restoration.mural.working_path, filled)
    return file


def finish(run: Run, restoration: Restoration, **fields: Any) -> None:
    metrics = installed_metrics(with_reference=hasattr(restoration.mural, "ground_truth"))
    # Quick scoring should not wait behind other restorations. The network that judges fills is small.
    heavy = any(metric.is_network and not metric.needs_mask for metric in metrics)
    queue = Queue.GPU if heavy or fields["filled_pixels"] > QUICKLY_JUDGED else Queue.CPU
    with run.finishing():
        scoring = Job.submit("score", restoration.pk, restoration.mural.collection_id, queue, restoration.requested_by)
        Restoration.objects.filter(pk=restoration.pk).update(software=__version__, scoring=scoring, **fields)


@job_task
def score(run: Run) -> None:
    scores = measure(Restoration.objects.get(pk=run.job.subject), run.progress)
    with run.finishing():
        Score.objects.bulk_create(scores)


@job_task
def paint_demo(run: Run) -> None:
    """Paints the same pictures every time, so a second attempt adds only those still missing."""
    from inpaint_app.engine.demo.murals import MURALS, demo_murals

    collection = Collection.objects.get(pk=run.job.subject)
    for number, demo in enumerate(demo_murals(), 1):
        try:
            file = io.BytesIO(png_bytes(demo.damaged))
            mural = add_photograph(collection, file, f"{demo.title}.png", None, synthetic=True)
        except AlreadyHere as duplicate:
            mural = duplicate.mural
        add_mask(mural, from_array(demo.mask), None)
        run.progress(number / len(MURALS))
    with run.finishing():
        pass
