"""IIIF's routes. Any site's viewer may read them, and they know only what is published at that moment."""

import hashlib
import uuid
from collections.abc import Callable
from functools import wraps
from typing import Any

from django.contrib.auth.decorators import login_not_required
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseNotAllowed, JsonResponse
from django.shortcuts import get_object_or_404
from django.utils.cache import get_conditional_response
from django.utils.translation import gettext as _
from django.views.decorators.csrf import csrf_exempt

from inpaint_app.gallery.iiif import image
from inpaint_app.gallery.iiif.presentation import Document, Presenter
from inpaint_app.gallery.models import Exhibit, Gallery
from inpaint_app.gallery.pictures import Picture
from muralsite.errors import Refusal
from muralsite.links import absolute

OPEN = {"Access-Control-Allow-Origin": "*", "Access-Control-Allow-Headers": "Accept", "Cache-Control": "no-cache"}
TEXT = "text/plain; charset=utf-8"


def route(view: Callable[..., HttpResponse]) -> Callable[..., HttpResponse]:
    def answer(request: HttpRequest, **parts: Any) -> HttpResponse:
        if request.method == "OPTIONS":
            return HttpResponse(status=204)
        if request.method not in ("GET", "HEAD"):
            return HttpResponseNotAllowed(["GET", "HEAD", "OPTIONS"])
        try:
            return view(request, **parts)
        except Http404:
            return HttpResponse(_("Nothing is published here."), TEXT, 404)
        except Refusal as refusal:
            return HttpResponse(str(refusal), TEXT, 400)

    @wraps(view)
    def shared(request: HttpRequest, **parts: Any) -> HttpResponse:
        response = answer(request, **parts)
        # Caches must ask each time, so that unpublishing takes effect at once.
        for name, value in OPEN.items():
            response[name] = value
        return response

    return login_not_required(csrf_exempt(shared))


def _document(request: HttpRequest, document: Document) -> HttpResponse:
    plain = request.get_preferred_type(["application/ld+json", "application/json"]) == "application/json"
    kind = "application/json" if plain else f'application/ld+json;profile="{document["@context"]}"'
    return JsonResponse(document, content_type=kind, headers={"Vary": "Accept"})


def _exhibit(pk: uuid.UUID) -> Exhibit:
    return get_object_or_404(Exhibit.public().select_related("mural__entry"), pk=pk)


def _picture(pk: uuid.UUID, style: str) -> tuple[Exhibit, Picture]:
    exhibit = _exhibit(pk)
    exhibit.restoration.mural = exhibit.mural
    return exhibit, Picture.of(exhibit.restoration, style)


@route
def base(request: HttpRequest, pk: uuid.UUID, style: str) -> HttpResponse:
    address = absolute(request, image.service_path(_picture(pk, style)[0], style))
    return HttpResponse(status=303, headers={"Location": f"{address}/info.json"})


@route
def information(request: HttpRequest, pk: uuid.UUID, style: str) -> HttpResponse:
    exhibit = _picture(pk, style)[0]
    return _document(request, image.information(exhibit, absolute(request, image.service_path(exhibit, style))))


@route
def pixels(request: HttpRequest, pk: uuid.UUID, style: str, **parameters: str) -> HttpResponse:
    exhibit, picture = _picture(pk, style)
    shown = (exhibit.restoration_id, exhibit.size, exhibit.downloads, tags := picture.tags())
    etag = f'"{hashlib.sha256(repr(shown).encode()).hexdigest()}"'
    response = get_conditional_response(request, etag) or HttpResponse(
        *image.render(exhibit, picture, tags, **parameters)
    )
    response["ETag"] = etag
    return response


@route
def manifest(request: HttpRequest, pk: uuid.UUID) -> HttpResponse:
    return _document(request, Presenter(request).manifest(_exhibit(pk)))


@route
def damage(request: HttpRequest, pk: uuid.UUID) -> HttpResponse:
    return _document(request, Presenter(request).damage(_exhibit(pk)))


@route
def collection(request: HttpRequest, pk: uuid.UUID) -> HttpResponse:
    return _document(request, Presenter(request).collection(get_object_or_404(Gallery.public(), collection=pk)))


@route
def collections(request: HttpRequest) -> HttpResponse:
    return _document(request, Presenter(request).everything(Gallery.public()))
