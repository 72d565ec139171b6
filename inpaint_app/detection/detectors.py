"""Which weights find a collection's damage, and what a curator can teach them."""

import uuid
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from django.db.models import QuerySet
from django.utils.translation import gettext_lazy as _

from annotations.models import Collection, Revision
from inpaint_app.engine.detection import SHIPPED
from inpaint_app.engine.methods.registry import sha256_of
from inpaint_app.models import GroundTruth
from inpaint_app.tuning.kinds import Kind, register
from inpaint_app.tuning.models import OwnModel
from muralsite.errors import Refusal

KIND = "detector"


class Weights(NamedTuple):
    path: Path
    sha256: str
    name: str = ""


def detector_for(collection_id: uuid.UUID) -> Weights:
    own = OwnModel.chosen_for(collection_id, KIND)
    return Weights(own.weights, own.sha256, own.name) if own else Weights(SHIPPED, sha256_of(SHIPPED))


def _approved(collection_id: uuid.UUID) -> QuerySet[Revision]:
    return Revision.objects.exclude(approved_at=None).filter(
        mask_set__name="", mask_set__mural__collection=collection_id, mask_set__mural__deleted_at=None
    )


def _walls(collection_id: uuid.UUID, murals: Iterable[uuid.UUID]) -> Iterator[uuid.UUID]:
    """A damaged copy shows the same wall as its source."""
    sources = dict(GroundTruth.objects.filter(mural__collection=collection_id).values_list("mural", "source"))
    for mural in murals:
        while mural in sources:
            mural = sources[mural]
        yield mural


def approved_walls(collection_id: uuid.UUID) -> list[list[uuid.UUID]]:
    """The ids of each mural's latest approved revision, by wall."""
    revisions = _approved(collection_id).order_by("mask_set__mural__sha256", "number")
    latest = dict(revisions.values_list("mask_set__mural", "pk"))
    walls: dict[uuid.UUID, list[uuid.UUID]] = {}
    for wall, revision in zip(_walls(collection_id, latest), latest.values(), strict=True):
        walls.setdefault(wall, []).append(revision)
    return list(walls.values())


def can_learn(collection_id: uuid.UUID) -> bool:
    """Stops at the second wall, since a collection's page asks."""
    murals = _approved(collection_id).order_by().values_list("mask_set__mural", flat=True).iterator(100)
    walls = _walls(collection_id, murals)
    first = next(walls, None)
    return any(wall != first for wall in walls)


def require_approved(collection: Collection) -> None:
    if (count := len(approved_walls(collection.pk))) < 2:
        problem = _(
            "The detector needs approved masks on two murals, so that one can be held out. There are %(count)d."
        )
        raise Refusal(problem % {"count": count})


register(
    Kind(
        KIND,
        _("Damage detector"),
        _("Learns what this collection’s damage looks like, from its approved masks."),
        SHIPPED,
        "inpaint_app.detection.learning:Learning",
        seconds_a_step=0.25,
        sheet=_("From the top: crops that were not trained on, what the detector finds, and the approved mask."),
        choosing=_("The editor’s suggestions then come from it in this collection."),
        check=require_approved,
    )
)
