"""The pages that anyone may see."""

import uuid

from django.contrib.auth.decorators import login_not_required
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render

from inpaint_app.gallery.models import Exhibit, Gallery

PAGE_SIZE = 48


@login_not_required
def galleries(request: HttpRequest) -> HttpResponse:
    page = Paginator(Gallery.public(), PAGE_SIZE).get_page(request.GET.get("page"))
    cards = [(gallery, gallery.shown().first()) for gallery in page]
    return render(request, "gallery/public_index.html", {"page": page, "cards": cards})


@login_not_required
def gallery(request: HttpRequest, pk: uuid.UUID) -> HttpResponse:
    found = get_object_or_404(Gallery.public(), collection=pk)
    page = Paginator(found.shown(), PAGE_SIZE).get_page(request.GET.get("page"))
    return render(request, "gallery/public_gallery.html", {"collection": found.collection, "page": page})


@login_not_required
def exhibit(request: HttpRequest, pk: uuid.UUID) -> HttpResponse:
    found = get_object_or_404(Exhibit.public(), pk=pk)
    return render(request, "gallery/public_exhibit.html", {"exhibit": found, "mural": found.mural})
