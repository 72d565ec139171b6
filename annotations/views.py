"""The studio's pages. They only read: every change goes through the API."""

import uuid
from collections import defaultdict

from django.core.paginator import Paginator
from django.db.models import Prefetch, Q, QuerySet
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from annotations.agreement import independent_masks
from annotations.condition import survey, totals
from annotations.models import Assignment, Collection, MaskSet, Mural, Reference, Status, Treatment
from annotations.models.teamwork import masks_visible_to, waiting_for
from muralsite.api import caller

MURALS_A_PAGE = 100
# Those of the editor that import others in turn.
MODULES = ["studio", "viewer", "mask", "overlay", "sync", "tools", "keys", "pointer", "pixels"]


def _chosen_mask(request: HttpRequest, mural: Mural) -> MaskSet:
    """Someone with an independent mask still to finish lands in it, and so does not see the others' work."""
    user = caller(request)
    masks = masks_visible_to(user).filter(mural=mural).select_related("owner")
    if asked := request.GET.get("set"):
        for mask in masks:
            if str(mask.pk) == asked:
                return mask
        raise Http404
    return masks.filter(assignments__in=Assignment.queue(user), owner=user).first() or masks.get(name="")


def editor(request: HttpRequest, pk: uuid.UUID) -> HttpResponse:
    user, mural = caller(request), get_object_or_404(Mural.visible_to(request.user), pk=pk)
    if not mural.ready:
        return redirect("mural", pk)
    mask, curating = _chosen_mask(request, mural), mural.collection.is_curated_by(user)
    if mask.owner and "set" not in request.GET:
        # Or submitting it would turn this very address into the main mask's.
        return redirect(f"{mask.page}&{request.GET.urlencode()}".rstrip("&"))
    in_use = Q(key__in=mask.tiles.painted().values("layer"))
    comments = list(mask.comments.select_related("author"))
    independent = independent_masks(mural) if curating and not mask.owner else []
    context = {
        "mural": mural,
        "mask": mask,
        "which": f"?set={mask.pk}" if mask.owner else "",
        "curating": curating,
        "read_only": mask.owner not in (None, user),
        # A retired class stays listed while it is painted here, or it could never be erased.
        "classes": mural.collection.classes.filter(Q(retired=False) | in_use).order_by("retired", "position"),
        "revisions": mask.revisions.select_related("author").defer("layers"),
        "comments": comments,
        "open_comments": sum(not comment.resolved for comment in comments),
        "modules": MODULES,
        "kinds": Reference.Kind.choices,
        "references": mural.references.filter(deleted_at=None),
        "independent": independent,
        "majority": len(independent) // 2 + 1,
        "waiting": len([each for each in waiting_for(user, mural.collection) if each != mask]),
    }
    return render(request, "annotations/editor.html", context)


def align(request: HttpRequest, pk: uuid.UUID) -> HttpResponse:
    reference = get_object_or_404(Reference.visible_to(request.user).select_related("job"), pk=pk)
    mural = reference.mural
    context = {"reference": reference, "mural": mural, "curating": mural.collection.is_curated_by(request.user)}
    return render(request, "annotations/align.html", context)


def _collection(request: HttpRequest, pk: uuid.UUID) -> Collection:
    return get_object_or_404(Collection.visible_to(request.user), pk=pk)


def classes(request: HttpRequest, pk: uuid.UUID) -> HttpResponse:
    collection = _collection(request, pk)
    context = {"collection": collection, "curating": collection.is_curated_by(request.user)}
    return render(request, "annotations/classes.html", context | {"treatments": Treatment.choices})


def work(request: HttpRequest, pk: uuid.UUID) -> HttpResponse:
    user, collection = caller(request), _collection(request, pk)
    masks = masks_visible_to(user).order_by("created_at").prefetch_related("assignments__user")
    murals = collection.live_murals().prefetch_related(Prefetch("mask_sets", masks.select_related("owner")))
    if (status := request.GET.get("status")) in Status.values:
        murals = murals.filter(pk__in=masks.filter(status=status).values("mural"))
    context = {
        "collection": collection,
        "curating": collection.is_curated_by(user),
        "page": Paginator(murals, MURALS_A_PAGE).get_page(request.GET.get("page")),
        "members": collection.memberships.select_related("user"),
        "waiting": waiting_for(user, collection),
        "statuses": Status.choices,
    }
    return render(request, "annotations/work.html", context)


def next_mask(request: HttpRequest, pk: uuid.UUID) -> HttpResponse:
    """The first in the queue, or the one after the mask being left, so that skipping goes round them all."""
    queue = waiting_for(caller(request), _collection(request, pk))
    ids = [str(mask.pk) for mask in queue]
    if (left := request.GET.get("after", "")) in ids:
        queue = queue[ids.index(left) + 1 :] + queue[: ids.index(left)]
    return redirect(queue[0].page) if queue else redirect("work", pk)


def _report(request: HttpRequest, collection: Collection, murals: QuerySet[Mural], only: Mural | None) -> HttpResponse:
    extents, by_mural = survey(collection, murals), defaultdict(list)
    for extent in extents:
        by_mural[extent.mural].append(extent)
    context = {
        "collection": collection,
        "only": only,
        "totals": totals(extents, murals),
        "sheets": [(mask, by_mural[mask.mural]) for mask in MaskSet.mains(murals) if mask.mural in by_mural],
        "count": len(murals),
        "unscaled": sum(1 for mural in by_mural if mural and not mural.pixels_per_cm),
    }
    return render(request, "annotations/report.html", context)


def mural_report(request: HttpRequest, pk: uuid.UUID) -> HttpResponse:
    mural = get_object_or_404(Mural.visible_to(request.user), pk=pk)
    return _report(request, mural.collection, Mural.objects.filter(pk=pk), mural)


def collection_report(request: HttpRequest, pk: uuid.UUID) -> HttpResponse:
    collection = _collection(request, pk)
    return _report(request, collection, collection.live_murals(), None)
