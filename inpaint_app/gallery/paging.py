"""What the members' pages and the public ones share."""

import uuid
from typing import Any

from django.core.paginator import Page, Paginator
from django.db.models import QuerySet, TextField
from django.db.models.functions import Cast
from django.http import HttpRequest
from django.urls import reverse

from inpaint_app.gallery.models import Exhibit
from inpaint_app.gallery.pictures import notice
from inpaint_app.gallery.provenance import provenance
from inpaint_app.models import Restoration

PAGE_SIZE = 48
SIDES = ("original", "restored", "outline")


def page_of(request: HttpRequest, rows: Any) -> Page:
    return Paginator(rows, PAGE_SIZE).get_page(request.GET.get("page"))


def page_with(request: HttpRequest, found: QuerySet[Any], whole: QuerySet[Any]) -> Page:
    """Searches once, for ids alone, and reads only that page's rows from `whole`."""
    # As text, since making 10,000 UUIDs takes longer than finding them.
    page = page_of(request, list(found.values_list(Cast("pk", TextField()), flat=True)))
    rows = whole.in_bulk(ids := [uuid.UUID(pk) for pk in page])
    page.object_list = [rows[pk] for pk in ids if pk in rows]
    return page


def provenance_page(request: HttpRequest, version: Restoration, exhibit: Exhibit | None = None) -> dict[str, Any]:
    record, mural = provenance(version, exhibit), version.mural
    sources = {each["id"]: each | {"number": number} for number, each in enumerate(record.get("sources", ()), 1)}
    # The losses that differ from the base are what a reader looks for.
    base = version.composite.base_id if sources else None
    losses = sorted(record.get("losses", ()), key=lambda loss: loss["source"] == base)
    page = page_of(request, [loss | {"source": sources.get(loss["source"])} for loss in losses])
    whole = (mural.top_level, 0, 0)
    if exhibit:
        viewer = reverse("exhibit", args=[exhibit.pk])
        tiles = [reverse("public-exhibit-tile", args=[exhibit.pk, side, *whole]) for side in SIDES]
    else:
        viewer = reverse("mural", args=[mural.pk], query={"version": str(version.pk)})
        routes = {"mural-tile": mural.pk, "restoration-tile": version.pk, "version-outline": version.pk}
        tiles = [reverse(route, args=[pk, *whole]) for route, pk in routes.items()]
    context = {"version": version, "mural": mural, "record": record, "exhibit": exhibit, "page": page}
    return context | {"viewer": viewer, "thumbnails": dict(zip(SIDES, tiles, strict=True)), "notice": notice(version)}
