"""Comparing masks: two revisions of one, or several that people made independently."""

from collections.abc import Sequence
from itertools import combinations
from typing import Any

from django.utils.translation import gettext as _

from annotations.models import MaskSet, Mural, Revision, Treatment
from annotations.models.collections import UNCLASSIFIED
from annotations.models.masks import Layers
from annotations.regions import Region
from muralsite.errors import Refusal


def difference(mural: Mural, earlier: Revision | None, later: Revision | MaskSet) -> Layers:
    nothing = Region(mural.width, mural.height)
    before, old = (earlier.regions(), earlier.lines()) if earlier else ({}, nothing)
    after, new = later.regions() if isinstance(later, Revision) else later.layers(), later.lines()
    gained = nothing.union(region - before.get(key, nothing) for key, region in after.items())
    lost = nothing.union(region - after.get(key, nothing) for key, region in before.items())
    kept = nothing.union(after.values()) - gained - lost
    lines = {"lines_kept": new & old, "lines_added": new - old, "lines_removed": old - new}
    return {"kept": kept, "added": gained - lost, "removed": lost - gained, "reclassed": gained & lost} | lines


def overlap(a: Region, b: Region) -> dict[str, float | None]:
    """Neither is defined when both are empty."""
    both, total = (a & b).area, a.area + b.area
    return {"iou": both / (total - both) if total else None, "dice": 2 * both / total if total else None}


def independent_masks(mural: Mural) -> list[MaskSet]:
    """Those begun or handed in. One that nobody has touched is no opinion."""
    owned = mural.mask_sets.exclude(owner=None).exclude(version=0, status="draft")
    return list(owned.select_related("owner").order_by("owner__username"))


class Panel:
    """The independent masks of one mural."""

    def __init__(self, mural: Mural) -> None:
        masks = independent_masks(mural)
        if len(masks) < 2:
            raise Refusal(_("Agreement needs independent masks from at least two people."))
        self.names = [str(mask.owner) for mask in masks]
        self.layers = [mask.layers() for mask in masks]
        self.main = MaskSet.main(mural)
        self.classes = list(mural.collection.classes.all())
        self.nothing = Region(mural.width, mural.height)

    def marked(self, keys: Sequence[str]) -> list[Region]:
        """What each person put in any of these classes."""
        return [self.nothing.union(layers[key] for key in keys if key in layers) for layers in self.layers]

    def damage(self) -> list[Region]:
        return self.marked([each.key for each in self.classes if each.treatment != Treatment.PROTECTED])

    def scores(self) -> list[dict[str, Any]]:
        """For each pair: all damage whatever its class, then each class that either used."""
        subjects = [(None, _("All damage"), self.damage())]
        subjects += [(each.key, each.name, self.marked([each.key])) for each in self.classes]  # type: ignore[misc]
        return [
            {"first": self.names[a], "second": self.names[b], "layer": key, "name": name, **overlap(of[a], of[b])}
            for a, b in combinations(range(len(self.names)), 2)
            for key, name, of in subjects
            if of[a] or of[b] or key is None
        ]

    def disagreement(self) -> Layers:
        damage = self.damage()
        agreed = self.nothing.union(damage, least=len(damage))
        return {"agreed": agreed, "disputed": self.nothing.union(damage) - agreed}

    def consensus(self, votes: int | None = None) -> Layers:
        """What at least `votes` people marked: by default, more than half."""
        votes = votes or len(self.names) // 2 + 1
        if votes > len(self.names):
            raise Refusal(_("Only %(count)d people have masked this mural.") % {"count": len(self.names)})
        layers = {each.key: self.nothing.union(self.marked([each.key]), votes) for each in self.classes}
        # People who agree that paint is lost often name it differently. That must not make it vanish.
        filled = [each.key for each in self.classes if each.treatment == Treatment.FILLED]
        unnamed = self.nothing.union(self.marked(filled), votes) - self.nothing.union(layers[key] for key in filled)
        if filled:
            layers[UNCLASSIFIED if UNCLASSIFIED in filled else filled[0]] |= unnamed
        # Independent masks start blank, so nobody was asked whether what is protected should stay so.
        present = self.main.layers()
        for key in (each.key for each in self.classes if each.treatment == Treatment.PROTECTED):
            layers[key] |= present.get(key, self.nothing)
        return layers
