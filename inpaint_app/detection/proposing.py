"""The two jobs behind a proposal. Only a worker imports this."""

import zipfile
from functools import lru_cache, partial
from pathlib import Path

import numpy as np
from django.conf import settings
from django.db import transaction

from annotations.imaging.arrays import srgb_array
from annotations.imaging.pyramid import open_level
from annotations.models import Mural
from inpaint_app.detection.detectors import detector_for
from inpaint_app.detection.models import STROKES, Proposal, ProposedTile
from inpaint_app.engine.detection.search import Detector, Evidence, Read
from inpaint_app.engine.detection.strokes import Refiner
from inpaint_app.engine.sparse import Box, Cell, SparseMask
from muralsite.durable import replacing
from muralsite.jobs.models import Queue
from muralsite.jobs.running import Interrupted, Run


def _reader(mural: Mural) -> Read:
    image = open_level(mural.working_path)
    return lambda box: srgb_array(image.crop(*box))


@lru_cache(2)
def _warm(weights: Path, sha256: str) -> Detector:
    return Detector(weights)


def _name(cell: Cell) -> str:
    return f"{cell[0]}_{cell[1]}.npy"


def _proposal(run: Run) -> Proposal:
    if not (proposal := Proposal.objects.select_related("mural").filter(job=run.job).first()):
        # A later stroke has replaced this job since it was claimed.
        raise Interrupted
    return proposal


def search(run: Run) -> None:
    proposal = _proposal(run)
    mural, tiles = proposal.mural, []
    weights, file = detector_for(mural.collection_id), f"murals/{mural.pk}/evidence-{run.job.pk}-{run.job.attempt}.zip"
    detector = _warm(weights.path, weights.sha256)
    found = detector.search(_reader(mural), Box(0, 0, mural.width, mural.height), run.progress)
    with (
        replacing(settings.DATA_DIR / file) as unfinished,
        zipfile.ZipFile(unfinished, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
    ):
        for cell, evidence in found:
            tiles.append(ProposedTile.of(proposal, cell, evidence.grades))
            with archive.open(_name(cell), "w") as member:
                np.save(member, np.stack(evidence))
    with transaction.atomic():
        # Before the job's row, in the order that an edit of the marks takes them.
        replaced = proposal.locked().evidence
        with run.finishing():
            proposal.keep(tiles, evidence=file, weights_sha256=weights.sha256, detector=weights.name)
        if any(map(proposal.marked, STROKES)):
            proposal.queue("refine_damage", Queue.CPU, run.job.requested_by)
        if replaced:
            transaction.on_commit(partial(Path.unlink, settings.DATA_DIR / replaced, missing_ok=True))


def refine(run: Run) -> None:
    """Always from the detector's own evidence, so taking a stroke back takes back all that it did."""
    proposal = _proposal(run)
    mural = proposal.mural
    damage, intact = (SparseMask(mural.width, mural.height, proposal.marked(layer).tiles()) for layer in STROKES)
    with zipfile.ZipFile(settings.DATA_DIR / proposal.evidence) as archive:

        def evidence(cell: Cell) -> Evidence:
            with archive.open(_name(cell)) as member:
                return Evidence(*np.lib.format.read_array(member))

        stroked = damage.cells or intact.cells
        refined = dict(Refiner(_reader(mural), evidence, damage, intact).grades(run.progress)) if stroked else {}
        # Those that earlier strokes had reached go back to the detector's own answer.
        stale = set(proposal.tiles.filter(refined=True).values_list("column", "row")) - refined.keys()
        tiles = [ProposedTile.of(proposal, cell, grades, refined=True) for cell, grades in refined.items()]
        tiles += [ProposedTile.of(proposal, cell, evidence(cell).grades) for cell in stale]
    with transaction.atomic():
        proposal.locked()
        with run.finishing():
            proposal.keep(tiles)
