"""Fine-tuning the detector on a collection's approved masks. Only a worker imports this."""

import json
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np
import torch
from django.utils.translation import gettext as _

from annotations.imaging.arrays import srgb_array
from annotations.imaging.pyramid import open_level
from annotations.models import Revision, Treatment
from annotations.regions import Region
from inpaint_app.detection.detectors import approved_walls, require_approved
from inpaint_app.engine.arrays import Array, Mask, Pixels
from inpaint_app.engine.damage.kinds import PHOTOGRAPHED_KINDS
from inpaint_app.engine.damage.weathering import Weather, photograph
from inpaint_app.engine.detection.grades import dice, found
from inpaint_app.engine.detection.search import LEAST_SIDE, Detector
from inpaint_app.engine.interpolate import resize
from inpaint_app.engine.methods.base import Progress
from inpaint_app.engine.networks.detector import DamageUNet
from inpaint_app.engine.networks.storage import load_network
from inpaint_app.engine.sparse import Box
from inpaint_app.engine.training.crops import cut, turn
from inpaint_app.engine.training.detector_task import IGNORED, UNNAMED, DetectorTask
from inpaint_app.tuning.comparison import Comparison, Figure
from inpaint_app.tuning.models import OwnModel
from muralsite.durable import replacing
from muralsite.errors import Refusal

PIECE, CROP, BATCH = 192, 128, 6
MOST_PIECES, PIECES_A_MURAL, JUDGING_PIECES = 480, 80, 32
# Dice is measured on the whole of a held-out mural, or on a square of this side around its damage.
COMPARED_SIDE, MOST_COMPARED = 2048, 12
PICTURE_SIDE, MOST_PICTURES = 384, 4


class Labelled:
    """A mural with an approved revision. Only filled classes are damage to find; the others teach nothing."""

    def __init__(self, revision: Revision) -> None:
        self.mural, regions = revision.mask_set.mural, revision.regions()
        self.frame = Box(0, 0, self.mural.width, self.mural.height)
        self.layers: list[tuple[int, Region]] = []
        for key, region in regions.items():
            named = PHOTOGRAPHED_KINDS.index(key) + 1 if key in PHOTOGRAPHED_KINDS else UNNAMED
            self.layers.append((named if revision.layers[key]["treatment"] == Treatment.FILLED else IGNORED, region))
        self.layers.sort(key=lambda layer: layer[0])
        damage = (region for label, region in self.layers if label != IGNORED)
        self.runs = Region(self.mural.width, self.mural.height).union(damage).runs()

    def read(self, box: Box, level: int = 0) -> Array:
        """(height, width, 4): the picture and its labels. `box` is in the pixels of `level`."""
        picture = srgb_array(open_level(self.mural.working_path, level).crop(*box))
        labels = np.zeros(picture.shape[:2], np.uint8)
        for label, region in self.layers:
            native = region.cropped(Box(*(side << level for side in box))).array()
            labels[resize(native.astype(np.float32), box.height, box.width) >= 0.5] = label
        return np.dstack([picture, labels])

    def spot(self, rng: np.random.Generator, damaged: bool) -> tuple[int, int]:
        if damaged and len(self.runs):
            y, x, length = self.runs[rng.integers(len(self.runs))]
            return int(x + rng.integers(length)), int(y)
        return int(rng.integers(self.mural.width)), int(rng.integers(self.mural.height))

    def piece(self, rng: np.random.Generator) -> Array:
        """At one of the scales that the detector will look at, and as often as not at the edge of some damage."""
        level = int(rng.choice([0, 0, 0, 1, 1, 2]))
        while level and (min(self.frame[2:]) >> level < LEAST_SIDE or level > self.mural.top_level):
            level -= 1
        x, y = self.spot(rng, rng.random() < 0.5)
        frame = Box(0, 0, self.mural.width >> level, self.mural.height >> level)
        piece = self.read(Box(x >> level, y >> level, 1, 1).at_least(PIECE, frame), level)
        return np.pad(piece, [(0, PIECE - piece.shape[0]), (0, PIECE - piece.shape[1]), (0, 0)], "symmetric")


def _pieces(murals: Sequence[Labelled], count: int) -> list[Array]:
    rng = np.random.default_rng(0)
    return [murals[number % len(murals)].piece(rng) for number in range(count)]


def _draw(pieces: Sequence[Array], weather: Weather, rng: np.random.Generator) -> Array:
    batch = []
    for index in rng.integers(len(pieces), size=BATCH):
        crop = turn(rng, cut(rng, pieces[index], CROP)).copy()
        picture, chance = crop[..., :3].astype(np.float32) / np.float32(255), rng.random()
        # Some simulated damage too, or it would forget the kinds that these masks happen to lack.
        if chance < 0.2:
            crop[..., :3], added = weather(rng, picture)
            crop[..., 3] = np.where(added, added, crop[..., 3])
        elif chance < 0.6:
            crop[..., :3] = photograph(rng, picture)
        batch.append(crop)
    return np.stack(batch)


def _tinted(picture: Pixels, mask: Mask) -> Pixels:
    return np.where(mask[..., None], picture * 0.4 + np.array([0, 229, 255]) * 0.6, picture).astype(np.uint8)


class Learning:
    def __init__(self, model: OwnModel, shipped: Path, device: torch.device) -> None:
        self.shipped, self.device = shipped, device
        # Fixed at the start, so that a later approval cannot move a mural from one side to the other.
        if not (kept := model.folder / "murals.json").exists():
            require_approved(model.collection)
            walls = approved_walls(model.collection_id)
            held_out, rest = walls[::4], [wall for place, wall in enumerate(walls) if place % 4]
            judging = rest[2::8]
            sides = held_out, judging or held_out, [wall for wall in rest if wall not in judging]
            with replacing(kept) as unfinished:
                unfinished.write_text(json.dumps([[str(pk) for wall in side for pk in wall] for side in sides]))
        self.held_out, self.judging, self.training = json.loads(kept.read_text())

    def _murals(self, ids: list[str], most: int) -> list[Labelled]:
        revisions = Revision.objects.filter(pk__in=ids, mask_set__mural__deleted_at=None).order_by("pk")
        if not (murals := [Labelled(each) for each in revisions.select_related("mask_set__mural")[:most]]):
            raise Refusal(_("The murals that this fine-tuning began with have been deleted."))
        return murals

    def task(self) -> DetectorTask:
        murals = self._murals(self.training, MOST_PIECES)
        pieces = _pieces(murals, min(MOST_PIECES, PIECES_A_MURAL * len(murals)))
        draw = partial(_draw, pieces, Weather(np.random.default_rng(0), [], 30, PIECE))
        judging = np.stack(_pieces(self._murals(self.judging, JUDGING_PIECES), JUDGING_PIECES))
        return DetectorTask(load_network(self.shipped, DamageUNet), draw, judging, self.device, rate=0.3)

    def compare(self, tuned: Path, progress: Progress) -> Comparison:
        detectors, murals = [Detector(self.shipped), Detector(tuned)], self._murals(self.held_out, MOST_COMPARED)
        scores, pictures = [], []
        for number, mural in enumerate(murals):
            progress(number / len(murals))
            spot = Box(*mural.spot(np.random.default_rng(0), damaged=True), 1, 1)
            box = spot.at_least(COMPARED_SIDE, mural.frame)
            seen = mural.read(box)
            picture, known = np.ascontiguousarray(seen[..., :3]), seen[..., 3] != IGNORED
            damage, *proposed = (
                each & known for each in [seen[..., 3] > 0, *(found(each.whole(picture).grades) for each in detectors)]
            )
            scores.append([dice(each, damage) for each in proposed])
            near = spot.at_least(PICTURE_SIDE, box).within(box)
            pictures.append([picture[near], *(_tinted(picture[near], each[near]) for each in (damage, *proposed))])
        note = _(
            "Against the approved masks of murals that it was not trained on, at the usual sensitivity. A large mural "
            "counts with %(side)d px around some of its damage."
        ) % {"side": COMPARED_SIDE}
        if self.judging == self.held_out:
            note += " " + _("With so few murals, the same ones chose the step to keep, which flatters it a little.")
        before, after = zip(*scores, strict=True)
        columns = [_("Photograph"), _("Approved mask"), _("Shipped"), _("Fine-tuned")]
        return Comparison([Figure(_("Dice"), True, before, after, 2)], columns, pictures[:MOST_PICTURES], note)
