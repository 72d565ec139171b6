"""What the catalogue knows of masks. A stroke only counts itself; the mask is read just before someone searches."""

import hashlib
from collections import defaultdict
from collections.abc import Mapping
from typing import Any

from annotations.models import DamageClass, DraftTile, Mural, Treatment
from annotations.models.masks import LINES
from annotations.regions import Region
from inpaint_app.gallery.models.catalogue import STALE, Entry, mask_digest

BATCH = 100


def refresh() -> None:
    """One query, if no mask has changed."""
    stale = list(Entry.objects.filter(STALE).values_list("pk", flat=True))
    for start in range(0, len(stale), BATCH):
        # Read before the tiles, so that a stroke which lands meanwhile leaves its entry stale.
        entries = list(Entry.objects.filter(pk__in=stale[start : start + BATCH]).select_related("mural"))
        classes = DamageClass.objects.filter(collection__in={entry.mural.collection_id for entry in entries})
        treatments: dict[Any, dict[str, str]] = defaultdict(dict)
        for collection, key, treatment in classes.values_list("collection", "key", "treatment"):
            treatments[collection][key] = treatment
        tiles = defaultdict(list)
        painted = DraftTile.objects.filter(mask_set__name="", mask_set__mural__in=[each.pk for each in entries])
        for mural, *tile in painted.filter(pixels__gt=0).values_list(
            "mask_set__mural", "layer", "column", "row", "bits"
        ):
            tiles[mural].append(tile)
        for entry in entries:
            _index(entry, tiles[entry.pk], treatments[entry.mural.collection_id])
        Entry.write_back(entries, ["indexed", "damaged", "classes", "mask_digest"])


def current_entry(mural: Mural) -> Entry:
    refresh()
    mural.entry = Entry.objects.get(mural=mural)
    return mural.entry


def _index(entry: Entry, tiles: list[Any], treatments: Mapping[str, str]) -> None:
    layers: dict[str, Any] = {}
    treatments = {**treatments, LINES: LINES}
    for key, column, row, bits in tiles:
        layer = layers.setdefault(key, {"treatment": treatments[key], "tiles": []})
        layer["tiles"].append([column, row, hashlib.sha256(bits).hexdigest()])
    width, height = entry.mural.width, entry.mural.height
    damage = (((x, y), bits) for key, x, y, bits in tiles if treatments[key] not in (Treatment.PROTECTED, LINES))
    entry.damaged = 100 * Region.from_packed(width, height, damage).area / (width * height)
    entry.classes = "".join(f" {key}:{treatments[key]} " for key in layers if key != LINES)
    entry.indexed, entry.mask_digest = entry.changes, mask_digest(layers)
