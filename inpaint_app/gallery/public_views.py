"""The pages that anyone may see. No cache may keep them, so that unpublishing takes effect at once."""

import uuid
from collections.abc import Callable

from django.contrib.auth.decorators import login_not_required
from django.core.paginator import Page
from django.db.models import Count, OuterRef, Q, QuerySet, Subquery
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.urls import reverse
from django.views.decorators.cache import cache_control

from inpaint_app.gallery.layers import public_layers
from inpaint_app.gallery.models import Exhibit, Gallery
from inpaint_app.gallery.paging import page_with, provenance_page
from inpaint_app.gallery.pictures import RESTORED, STYLES, origin, styles_of
from inpaint_app.gallery.search import Words
from muralsite.links import absolute


def public(view: Callable[..., HttpResponse]) -> Callable[..., HttpResponse]:
    return login_not_required(cache_control(no_cache=True)(view))


def _on_show() -> QuerySet[Exhibit]:
    return Exhibit.public().select_related("mural__entry", "mural__ground_truth")


def _found(request: HttpRequest, form: Words, exhibits: QuerySet[Exhibit]) -> Page:
    return page_with(request, form.matching(exhibits, "mural__entry"), _on_show())


@public
def galleries(request: HttpRequest) -> HttpResponse:
    form = Words(request.GET)
    if not form.is_valid() or form.asked:
        page = _found(request, form, Exhibit.public())
        return render(request, "gallery/public_index.html", {"form": form, "page": page, "searching": True})
    shown = Exhibit.public().filter(gallery=OuterRef("pk"))
    size = shown.order_by().values("gallery").annotate(count=Count("pk")).values("count")
    listed = Gallery.public().annotate(cover=Subquery(shown.values("pk")[:1]), size=Subquery(size))
    page = page_with(request, Gallery.public(), listed)
    covers = _on_show().in_bulk([gallery.cover for gallery in page])
    cards = [(gallery, covers[gallery.cover]) for gallery in page if gallery.cover in covers]
    return render(request, "gallery/public_index.html", {"form": form, "page": page, "cards": cards})


@public
def gallery(request: HttpRequest, pk: uuid.UUID) -> HttpResponse:
    found, form = get_object_or_404(Gallery.public(), collection=pk), Words(request.GET)
    page = _found(request, form, found.shown())
    context = {"collection": found.collection, "form": form, "page": page, "searching": form.errors or form.asked}
    return render(request, "gallery/public_gallery.html", context)


@public
def exhibit(request: HttpRequest, pk: uuid.UUID) -> HttpResponse:
    found = get_object_or_404(_on_show(), pk=pk)
    others, title = Exhibit.public().filter(gallery=found.gallery_id).exclude(pk=pk), found.mural.title
    earlier = Q(mural__title__lt=title) | Q(mural__title=title, created_at__lt=found.created_at)
    context = {
        "exhibit": found,
        "mural": found.mural,
        "entry": found.mural.entry,
        "origin": origin(found.restoration),
        "view": {"layers": public_layers(found), "shown": RESTORED},
        "styles": [(style, STYLES[style]) for style in styles_of(found.restoration)],
        "manifest": absolute(request, reverse("iiif-manifest", args=[pk])),
        "previous": others.filter(earlier).values("pk", "mural__title").last(),
        "next": others.exclude(earlier).values("pk", "mural__title").first(),
    }
    return render(request, "gallery/public_exhibit.html", context)


@public
def exhibit_provenance(request: HttpRequest, pk: uuid.UUID) -> HttpResponse:
    found = get_object_or_404(_on_show(), pk=pk)
    return render(request, "gallery/provenance.html", provenance_page(request, found.restoration, found))
