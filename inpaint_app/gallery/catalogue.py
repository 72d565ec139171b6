"""What curators do to many murals at once, and the counts that they steer by."""

import uuid
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

from django.db import transaction
from django.db.models import Count, QuerySet
from django.utils.translation import gettext as _

from annotations.models import Collection, Mural
from inpaint_app.gallery.models import Entry, Exhibit, Gallery
from inpaint_app.gallery.models.catalogue import FACTS, FIELDS, searchable, tidy_tags
from inpaint_app.gallery.models.publishing import preferred
from inpaint_app.gallery.rights import NAMED
from inpaint_app.gallery.search import OUTDATED, in_state
from muralsite.errors import Refusal
from muralsite.records import batches

STAGES = ("unmasked", "submitted", "restored", "rated", "published")
MOST_SUGGESTIONS = 300


def dashboard(collection: Collection) -> dict[str, int]:
    counts = {state: Count("pk", filter=in_state(state)) for state in (*STAGES[:-1], "waiting")}
    shown = Exhibit.public().filter(gallery__collection=collection)
    public = shown.aggregate(published=Count("pk"), outdated=Count("pk", filter=OUTDATED))
    return collection.live_murals().aggregate(murals=Count("pk"), **counts) | public


@transaction.atomic
def edit(
    changes: Mapping[uuid.UUID, Mapping[str, Any]], add_tags: Sequence[str] = (), remove_tags: Sequence[str] = ()
) -> int:
    """Give each mural its fields. Returns how many murals that changed."""
    entries = Entry.objects.select_for_update().in_bulk(changes)
    murals = Mural.objects.only("title").in_bulk([pk for pk, fields in changes.items() if "title" in fields])
    unwanted, changed = set(map(searchable, tidy_tags(remove_tags))), []
    for pk, entry in entries.items():
        before, fields = [getattr(entry, name) for name in FIELDS], dict(changes[pk])
        if renamed := pk in murals and murals[pk].title != (title := fields.pop("title")):
            murals[pk].title = title
            murals[pk].save(update_fields=["title"])
        tags = tidy_tags([*fields.pop("tags", entry.tags), *add_tags])
        entry.write(**fields, tags=[tag for tag in tags if searchable(tag) not in unwanted])
        if renamed or before != [getattr(entry, name) for name in FIELDS]:
            changed.append(entry)
    Entry.write_back(changed, [*FIELDS, "marks", "text"])
    return len(changed)


def publish(collection: Collection, murals: QuerySet[Mural], **terms: Any) -> int:
    """A mural that has an exhibit keeps its version, and one that is not restored is passed over."""
    pinned = {each.mural_id: each.restoration for each in Exhibit.live().filter(mural__in=murals)}
    versions = {each.mural_id: each for each in preferred(murals)} | pinned
    if not versions:
        raise Refusal(_("None of those murals has been restored yet."))
    gallery = Gallery.of(collection)
    for restorations in batches(list(versions.values())):
        gallery.pin(restorations, **terms)
        gallery.release(restorations)
    return len(versions)


def suggestions(murals: QuerySet[Mural]) -> dict[str, list[str]]:
    """Each field's commonest values, so that people spell them alike."""
    counts: dict[str, Counter[str]] = {name: Counter() for name in (*FACTS, "tags")}
    for *values, tags in Entry.objects.filter(mural__in=murals).exclude(marks="").values_list(*FACTS, "tags"):
        counts["tags"].update(tags)
        for name, value in zip(FACTS, values, strict=True):
            counts[name][value] += 1
    counts["rights"].update(NAMED.keys())
    return {name: sorted(v for v, _count in each.most_common(MOST_SUGGESTIONS) if v) for name, each in counts.items()}
