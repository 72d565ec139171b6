"""One large mural on several workers.

The worker that holds a restoration plans it alone. The windows of a round are independent, so it leaves some batches
in the shared folder as jobs for idle workers, and takes back any that nobody fills. So it never depends on them. The
batches are those that it would have run itself, so the pixels are too.
"""

import json
import shutil
import uuid
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import fields
from pathlib import Path
from time import sleep
from typing import Any

import numpy as np
from django.conf import settings

from inpaint_app.engine.arrays import Array, Picture
from inpaint_app.engine.lines.guidance import extractor
from inpaint_app.engine.methods.base import Filler, Progress, Window
from inpaint_app.engine.methods.registry import Method, load_filler
from inpaint_app.engine.planner import batch_size
from inpaint_app.models import Restoration
from inpaint_app.tuning.methods import method_for
from muralsite import __version__
from muralsite.jobs.models import ACTIVE, Job, Queue, State
from muralsite.jobs.running import Run
from muralsite.operations.models import Worker

KIND = "fill_share"
# A window and its fill take about 14 MB.
MOST_WINDOWS = 128
# Of one core, by the method's estimate. Less is done sooner than it is handed over.
WORTH_SECONDS = 1.0
POLL_SECONDS = 0.05


def _folder(share: uuid.UUID) -> Path:
    return settings.DATA_DIR / "tmp" / f"share-{share}"


def _make(method: Method, filler: Filler) -> list[str]:
    """What two workers must have in common to fill alike."""
    return [__version__, method.weights_sha256(), filler.device, extractor() if method.takes_lines else ""]


def _workers() -> int:
    return sum(Queue.GPU in queues for queues in Worker.alive().values_list("queues", flat=True))


class Spreading:
    """A filler that has other workers lend a hand."""

    def __init__(self, run: Run, method: Method, filler: Filler) -> None:
        self.run, self.method, self.filler = run, method, filler
        self.context, self.reach, self.device = filler.context, filler.reach, filler.device
        self.size = batch_size(filler)
        self.at_once = self.size * max(1, min(_workers(), MOST_WINDOWS // self.size))

    def fill(self, windows: Sequence[Window], progress: Progress) -> list[Picture]:
        batches = [windows[start : start + self.size] for start in range(0, len(windows), self.size)]
        shares: dict[int, Job] = {}
        filled: dict[int, list[Picture]] = {}

        def advance(share: float) -> None:
            progress((len(filled) + share) / len(batches))

        try:
            for number in [n for n in range(1, len(batches)) if self._worth_sharing(batches[n])][: self._idle()]:
                # With no room to hand it over, it is filled here.
                with suppress(OSError):
                    shares[number] = self._offer(batches[number])
            for number in sorted(range(len(batches)), key=shares.__contains__):
                lent = self._collect(shares[number], batches[number], advance) if number in shares else None
                filled[number] = lent or self.filler.fill(batches[number], advance)
        finally:
            for job in shares.values():
                shutil.rmtree(_folder(job.subject), ignore_errors=True)
                job.delete()
        return [picture for number in range(len(batches)) for picture in filled[number]]

    def _worth_sharing(self, batch: Sequence[Window]) -> bool:
        return self.method.seconds * sum(window.hole.size for window in batch) / 256**2 >= WORTH_SECONDS

    def _idle(self) -> int:
        """Whole jobs come first: they keep a worker busy with nothing to hand over."""
        if self.at_once == self.size:
            return 0
        return max(0, _workers() - Job.objects.filter(queue=Queue.GPU, state__in=ACTIVE).count())

    def _offer(self, batch: Sequence[Window]) -> Job:
        (folder := _folder(share := uuid.uuid4())).mkdir()
        try:
            for number, window in enumerate(batch):
                np.savez(folder / f"window-{number}.npz", **_arrays(window))
            terms = {"restoration": str(self.run.job.subject), "make": _make(self.method, self.filler)}
            (folder / "terms.json").write_text(json.dumps(terms | {"windows": len(batch)}))
        except OSError:
            shutil.rmtree(folder, ignore_errors=True)
            raise
        return Job.submit(KIND, share, self.run.job.team_id, Queue.GPU)

    def _collect(self, job: Job, batch: Sequence[Window], progress: Progress) -> list[Picture] | None:
        """None if the batch is ours again: nobody began it, or its worker declined, failed or died."""
        row = Job.objects.filter(pk=job.pk)
        while now := row.filter(state=State.RUNNING).first():
            progress(now.progress)
            sleep(POLL_SECONDS)
        Job.cancel_all(pk=job.pk)
        if not (done := row.filter(state=State.DONE).first()):
            return None
        with suppress(FileNotFoundError), np.load(_folder(job.subject) / f"fills-{done.attempt}.npz") as fills:
            return [_laid(window, fills[f"arr_{number}"]) for number, window in enumerate(batch)]
        return None


def lend_a_hand(run: Run) -> None:
    folder = _folder(run.job.subject)
    # The folder goes when the restoration's worker has no more use for it.
    with suppress(FileNotFoundError):
        terms = json.loads((folder / "terms.json").read_text())
        method = method_for(Restoration.objects.get(pk=terms["restoration"]))
        if _make(method, filler := load_filler(method)) == terms["make"]:
            batch = [_window(folder / f"window-{number}.npz") for number in range(terms["windows"])]
            pairs = zip(batch, filler.fill(batch, run.progress), strict=True)
            np.savez(folder / f"fills-{run.job.attempt}.npz", *(picture[window.wanted] for window, picture in pairs))
    with run.finishing():
        pass


def _arrays(window: Window) -> dict[str, Any]:
    found = {field.name: value for field in fields(window) if (value := getattr(window, field.name)) is not None}
    if window.donor:
        found["donor"], found["donor_intact"] = window.donor
    return found


def _window(path: Path) -> Window:
    with np.load(path) as file:
        found: dict[str, Any] = dict(file)
    if "donor" in found:
        found["donor"] = found["donor"], found.pop("donor_intact")
    found["seed"] = int(found["seed"])
    return Window(**found)


def _laid(window: Window, values: Array) -> Picture:
    picture = np.zeros(window.picture.shape, values.dtype)
    picture[window.wanted] = values
    return picture
