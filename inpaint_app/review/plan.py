"""Which pictures a design calls for."""

from collections.abc import Sequence
from itertools import cycle
from typing import NamedTuple

from inpaint_app.review.models import Anchor, Crop, Study

# Of each kind: enough to check attention, without doubling the study's length.
MOST_ANCHORS = 3


class Planned(NamedTuple):
    crop: Crop
    method: str = ""
    anchor: str = ""
    practice: bool = False


def plan(study: Study, crops: Sequence[Crop]) -> list[Planned]:
    """Practice first, in the order in which it is shown."""
    counted = [crop for crop in crops if not crop.practice]
    if not counted:
        return []
    # Practice spans the range of quality, on crops of its own where the murals had any to spare.
    examples = [("", Anchor.POOR.value), *((method, "") for method in study.methods)]
    spare = _one_a_mural([crop for crop in crops if crop.practice] + counted[::-1])
    planned = [
        Planned(crop, method, anchor, practice=True)
        for _number, crop, (method, anchor) in zip(range(study.practice), cycle(spare), cycle(examples))
    ]
    planned += [Planned(crop, method) for crop in counted for method in study.methods]
    for number, anchor in enumerate(study.anchors):
        hosts = _one_a_mural([crop for crop in counted if crop.intact or anchor != Anchor.REFERENCE])
        # Each kind starts on other murals.
        turn = number * MOST_ANCHORS % max(len(hosts), 1)
        planned += [Planned(crop, anchor=anchor) for crop in (hosts[turn:] + hosts[:turn])[:MOST_ANCHORS]]
    return planned


def _one_a_mural(crops: Sequence[Crop]) -> list[Crop]:
    first: dict[object, Crop] = {}
    for crop in crops:
        first.setdefault(crop.mural_id, crop)
    return list(first.values())
