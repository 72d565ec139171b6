import uuid

from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.urls import reverse

from inpaint_app.review.models import HIGHEST, LOWEST, Study
from muralsite.links import absolute


def study(request: HttpRequest, pk: uuid.UUID) -> HttpResponse:
    found = get_object_or_404(Study.visible_to(request.user), pk=pk)
    link = absolute(request, reverse("rate", args=[found.key]))
    return render(request, "review/study.html", {"study": found, "link": link, **found.results()})


@login_not_required
def rate(request: HttpRequest, key: str) -> HttpResponse:
    found = get_object_or_404(Study.live(), key=key)
    return render(request, "review/rate.html", {"study": found, "scale": range(LOWEST, HIGHEST + 1)})
