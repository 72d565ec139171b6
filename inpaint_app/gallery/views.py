"""The members' pages. They only read: every change goes through the API."""

import uuid
from collections import Counter
from typing import Any

from django.contrib.auth.decorators import login_not_required
from django.db.models import Count, Exists, OuterRef, Q, QuerySet, Subquery
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.utils.translation import gettext as _

from annotations.models import Collection, DamageClass, DraftTile, MaskSet, Mural
from annotations.models.masks import LINES
from inpaint_app.engine.metrics.registry import METRICS
from inpaint_app.gallery import catalogue
from inpaint_app.gallery.bin import contents, curated_by
from inpaint_app.gallery.indexing import current_entry, refresh
from inpaint_app.gallery.layers import figures, members_layers
from inpaint_app.gallery.models import Entry, Exhibit, Gallery, Kind
from inpaint_app.gallery.models.catalogue import FACTS
from inpaint_app.gallery.paging import page_of, page_with, provenance_page
from inpaint_app.gallery.pictures import STYLES, styles_of
from inpaint_app.gallery.public_views import galleries
from inpaint_app.gallery.ratings import ratings
from inpaint_app.gallery.search import STATES, Search
from inpaint_app.gallery.spreadsheet import ENCODINGS
from inpaint_app.models import Restoration, method_label
from inpaint_app.review.models import Study
from inpaint_app.tuning.methods import offered
from muralsite.accounts.models import Invitation, teams_of
from muralsite.api import caller
from muralsite.jobs.models import ACTIVE, Job, State

# The usual limits on a side, for publishing many murals at once.
SIDES = (1024, 2048, 4096, 8192)


@login_not_required
def home(request: HttpRequest) -> HttpResponse:
    if not request.user.is_authenticated:
        return galleries(request)
    covers = Mural.objects.filter(collection=OuterRef("pk"), deleted_at=None).exclude(working_copy="")
    collections = list(
        Collection.visible_to(request.user)
        .annotate(size=Count("murals", filter=Q(murals__deleted_at=None)), cover_id=Subquery(covers.values("pk")[:1]))
        .order_by("name")
    )
    murals = Mural.objects.in_bulk([collection.cover_id for collection in collections if collection.cover_id])
    context = {
        "cards": [(collection, murals.get(collection.cover_id)) for collection in collections],
        "published": set(Gallery.public().values_list("collection", flat=True)),
    }
    return render(request, "gallery/home.html", context)


def _listing(request: HttpRequest, murals: QuerySet[Mural], collections: Any) -> dict[str, Any]:
    """A search form, and the page of murals that it finds."""
    refresh()
    form = Search(request.GET)
    classes = DamageClass.objects.filter(collection__in=collections).values_list("key", "name")
    methods = Restoration.objects.filter(deleted_at=None, mural__collection__in=collections).order_by("method")
    labelled = [(name, method_label(name)) for name in methods.values_list("method", flat=True).distinct()]
    for name, choices in (("damage", dict(classes).items()), ("method", labelled)):
        form.fields[name].widget.choices = [("", _("Any")), *choices]
    cards = Mural.objects.select_related("job", "ground_truth", "entry", "exhibit", "collection").annotate(
        restored=Exists(Restoration.finished().filter(mural=OuterRef("pk"))),
        published=Exists(Exhibit.public().filter(mural=OuterRef("pk"))),
    )
    page = page_with(request, form.murals(murals), cards)
    return {"form": form, "page": page, "searching": bool(form.errors or form.asked)}


def search(request: HttpRequest) -> HttpResponse:
    collections = list(teams_of(request.user).values_list("pk", flat=True))
    murals = Mural.objects.filter(deleted_at=None, collection__in=collections)
    return render(request, "gallery/search.html", _listing(request, murals, collections))


def collection(request: HttpRequest, pk: uuid.UUID) -> HttpResponse:
    found = get_object_or_404(Collection.visible_to(request.user), pk=pk)
    context = {
        **_listing(request, found.live_murals(), [pk]),
        "collection": found,
        "curating": found.is_curated_by(request.user),
        "fields": [(name, Entry.label(name)) for name in FACTS],
        "sizes": [(side, _("At most %(side)d px") % {"side": side}) for side in SIDES],
    }
    # Search results and later pages are only a list.
    if not context["searching"] and context["page"].number == 1:
        context |= _overview(request, found)
    return render(request, "gallery/collection.html", context)


def _overview(request: HttpRequest, found: Collection) -> dict[str, Any]:
    counts = catalogue.dashboard(found)
    return {
        "counts": counts,
        "stages": [(state, STATES[state], counts[state]) for state in catalogue.STAGES],
        "methods": [method for method in offered(found.pk).values() if not method.slow],
        "drawn": DraftTile.objects.drawn().filter(mask_set__mural__collection=found).exists(),
        "encodings": ENCODINGS.items(),
        "painting": Job.objects.filter(
            state__in=set(State) - {State.DONE}, kind="paint_demo", subject=found.pk
        ).first(),
        "studies": Study.visible_to(request.user).filter(collection=found),
        "chosen": 0 if counts["published"] else Exhibit.live().filter(gallery__collection=found).count(),
        "members": found.memberships.select_related("user"),
        "invitations": Invitation.usable().filter(team=found),
    }


def _versions(mural: Mural) -> list[Any]:
    """The newest first, each with its ratings and a name that tells it from the others."""
    versions: list[Any] = list(
        mural.restorations.filter(deleted_at=None)
        .select_related("job", "scoring", "revision", "requested_by", "composite")
        .defer("revision__layers")
        .prefetch_related("scores", "derivatives__job")
    )
    rated, seen = ratings(versions), Counter[str]()
    for version in reversed(versions):
        seen[version.label] += 1
        version.name = version.label + (f" {seen[version.label]}" if seen[version.label] > 1 else "")
        version.ratings = rated[version.pk]
        version.figures = " · ".join(figures(version))
    return versions


def _sizes(mural: Mural, exhibit: Exhibit | None) -> list[tuple[int, str]]:
    """Each halving, by a limit that gives it. The present limit stands for its own."""
    levels = range(1, mural.top_level + 1)
    sides = {level: max(max(mural.width, mural.height) >> level, 512) for level in levels}
    if exhibit and exhibit.largest and exhibit.finest_level:
        sides[exhibit.finest_level] = exhibit.largest
    return [(side, f"{mural.width >> level} × {mural.height >> level} px") for level, side in sides.items()]


def mural(request: HttpRequest, pk: uuid.UUID) -> HttpResponse:
    found = get_object_or_404(Mural.visible_to(request.user).select_related("collection", "job"), pk=pk)
    entry, versions = current_entry(found), _versions(found)
    asked = (version for version in versions if str(version.pk) == request.GET.get("version"))
    of_record = (version for version in versions if version.pk == entry.record_id)
    worthwhile = (version for version in versions if version.ready or version.job.state in ACTIVE)
    shown = next(asked, None) or next(of_record, None) or next(worthwhile, None)
    mask_set, exhibit = MaskSet.main(found), Exhibit.live().filter(mural=found).first()
    revisions = mask_set.revisions.select_related("author").defer("layers")
    context = {
        "mural": found,
        "entry": entry,
        "fields": [(name, Entry.label(name), getattr(entry, name)) for name in FACTS],
        "curating": found.collection.is_curated_by(request.user),
        "versions": versions,
        "shown": shown,
        "styles": [(style, STYLES[style]) for style in styles_of(shown)[1:]] if shown else [],
        "view": {"layers": members_layers(found, versions) if found.ready else [], "shown": shown and shown.pk},
        "exhibit": exhibit,
        "sizes": _sizes(found, exhibit),
        "masked": mask_set.tiles.painted().exists(),
        "revisions": revisions.annotate(drawn=Q(layers__has_key=LINES)),
        "uninstalled": [metric for metric in METRICS.values() if not metric.needs_reference and metric.missing()],
    }
    return render(request, "gallery/mural.html", context)


def version(request: HttpRequest, pk: uuid.UUID) -> HttpResponse:
    found = get_object_or_404(Restoration.visible_to(request.user).exclude(file=""), pk=pk)
    context = provenance_page(request, found) | {"checking": found.derivatives.filter(kind=Kind.CHECK).first()}
    return render(request, "gallery/provenance.html", context)


def deleted(request: HttpRequest) -> HttpResponse:
    return render(request, "gallery/bin.html", {"page": page_of(request, contents(curated_by(caller(request))))})
