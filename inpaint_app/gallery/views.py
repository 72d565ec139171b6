"""The members' pages. They only read: every change goes through the API."""

import uuid

from django.contrib.auth.decorators import login_not_required
from django.core.paginator import Paginator
from django.db.models import Count, Exists, OuterRef, Q, Subquery
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render

from annotations.models import Collection, DraftTile, MaskSet, Mural
from inpaint_app.engine.metrics.registry import METRICS
from inpaint_app.gallery.models import Exhibit, Gallery
from inpaint_app.gallery.public_views import PAGE_SIZE, galleries
from inpaint_app.models import Restoration
from inpaint_app.review.models import Study
from muralsite.accounts.models import Invitation
from muralsite.jobs.models import ACTIVE, State


@login_not_required
def home(request: HttpRequest) -> HttpResponse:
    if not request.user.is_authenticated:
        return galleries(request)
    covers = Mural.objects.filter(collection=OuterRef("pk"), deleted_at=None).exclude(working_copy="")
    collections = list(
        Collection.visible_to(request.user)
        .select_related("gallery")
        .annotate(size=Count("murals", filter=Q(murals__deleted_at=None)), cover_id=Subquery(covers.values("pk")[:1]))
        .order_by("name")
    )
    murals = Mural.objects.in_bulk([collection.cover_id for collection in collections if collection.cover_id])
    cards = [(collection, murals.get(collection.cover_id)) for collection in collections]
    return render(request, "gallery/home.html", {"cards": cards})


def collection(request: HttpRequest, pk: uuid.UUID) -> HttpResponse:
    found = get_object_or_404(Collection.visible_to(request.user), pk=pk)
    murals = (
        found.murals.filter(deleted_at=None)
        .select_related("job", "ground_truth")
        .annotate(
            masked=Exists(DraftTile.objects.filter(mask_set__mural=OuterRef("pk"), mask_set__name="", pixels__gt=0)),
            restored=Exists(Restoration.finished().filter(mural=OuterRef("pk"))),
            exhibited=Exists(Exhibit.live().filter(mural=OuterRef("pk"))),
        )
    )
    context = {
        "collection": found,
        "curating": found.is_curated_by(request.user),
        "page": Paginator(murals, PAGE_SIZE).get_page(request.GET.get("page")),
        "painting": found.jobs.filter(kind="paint_demo").exclude(state=State.DONE).first(),
        "studies": Study.visible_to(request.user).filter(collection=found),
        "published": Gallery.public().filter(collection=found).exists(),
        "exhibits": Exhibit.live().filter(mural__collection=found).count(),
        "members": found.memberships.select_related("user"),
        "invitations": Invitation.usable().filter(team=found),
    }
    return render(request, "gallery/collection.html", context)


def mural(request: HttpRequest, pk: uuid.UUID) -> HttpResponse:
    found = get_object_or_404(Mural.visible_to(request.user).select_related("collection", "job"), pk=pk)
    versions = list(
        found.restorations.filter(deleted_at=None)
        .select_related("job", "scoring", "revision", "requested_by")
        .defer("revision__layers")
        .prefetch_related("scores")
    )
    asked = (version for version in versions if str(version.pk) == request.GET.get("version"))
    worthwhile = (version for version in versions if version.ready or version.job.state in ACTIVE)
    mask_set = MaskSet.main(found)
    context = {
        "mural": found,
        "curating": found.collection.is_curated_by(request.user),
        "versions": versions,
        "shown": next(asked, None) or next(worthwhile, None),
        "exhibit": Exhibit.live().filter(mural=found).first(),
        "masked": mask_set.tiles.filter(pixels__gt=0).exists(),
        "revisions": mask_set.revisions.select_related("author").defer("layers"),
        "uninstalled": [metric for metric in METRICS.values() if not metric.needs_reference and metric.missing()],
    }
    return render(request, "gallery/mural.html", context)
