import uuid

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from annotations.models import MaskSet, Mural


def editor(request: HttpRequest, pk: uuid.UUID) -> HttpResponse:
    mural = get_object_or_404(Mural.visible_to(request.user), pk=pk)
    if not mural.ready:
        return redirect("mural", pk)
    revision = MaskSet.main(mural).revisions.defer("layers").first()
    return render(request, "annotations/editor.html", {"mural": mural, "revision": revision})
