import random
import uuid
from typing import Any
from urllib.parse import urlsplit

from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.urls import reverse

from inpaint_app.models import Restoration, method_label
from inpaint_app.review import report
from inpaint_app.review.advice import length, outlook
from inpaint_app.review.drafting import obstacle, runnable
from inpaint_app.review.links import PROLIFIC_QUERY, volunteer_link
from inpaint_app.review.models import Expertise, Study
from inpaint_app.review.ordering import Trial, deal
from inpaint_app.review.plan import plan
from inpaint_app.review.presets import presets
from inpaint_app.review.results import Results
from inpaint_app.review.serializers import BOUNDS


def study(request: HttpRequest, pk: uuid.UUID) -> HttpResponse:
    # Jobs are read before what they make. A page drawn from half-made work then shows a job, and redraws when it ends.
    found = get_object_or_404(Study.visible_to(request.user).select_related("job", "scoring"), pk=pk)
    context = {**({} if found.launched_at else _draft(found)), "study": found, "outlook": outlook(found)}
    if not found.launched_at:
        return render(request, "review/design.html", context)
    link = volunteer_link(request, found)
    local = urlsplit(link).hostname in ("localhost", "127.0.0.1", "::1")
    context |= {"link": link, "prolific_link": link + PROLIFIC_QUERY, "local": local}
    return render(request, "review/study.html", context | (report.context(Results(found)) if found.fingerprint else {}))


def _draft(study: Study) -> dict[str, Any]:
    restorations = list(study.restorations.select_related("job", "mural"))
    made = Restoration.finished().filter(mural__collection=study.collection).values_list("method", flat=True)
    here = runnable(study.collection_id)
    names = dict.fromkeys([*here, *sorted({*made, *study.methods})])
    # Any finished method will do to show where a crop's fills are.
    ready = {each.mural_id: each.method for each in restorations if each.ready}
    return {
        "murals": study.collection.murals.filter(deleted_at=None).exclude(working_copy=""),
        "chosen": {each.mural_id for each in restorations},
        "methods": [{"name": name, "label": method_label(name), "here": here.get(name)} for name in names],
        "unfinished": [each for each in restorations if not each.ready],
        "obstacle": obstacle(study),
        "crops": [(c, ready.get(c.mural_id)) for c in study.crops.filter(practice=False).select_related("mural")],
        "presets": presets(),
        "bounds": BOUNDS,
    }


def preview(request: HttpRequest, pk: uuid.UUID) -> HttpResponse:
    """The volunteer's page, on pictures made as they are asked for. It stores nothing."""
    found = get_object_or_404(Study.visible_to(request.user), pk=pk)
    trials = []
    for crop, method, anchor, practice in plan(found, list(found.crops.all())):
        url = reverse("crop-picture", args=[crop.pk], query={"method": method, "anchor": anchor})
        trials.append(Trial(url, crop.pk, crop.mural_id, method, anchor, practice))
    pictures = [trial.stimulus for trial in deal(trials, found.crops_per_rater, {}, random.Random())]
    return _volunteer_page(request, found, {"practice": found.practice, "pictures": pictures})


@login_not_required
def rate(request: HttpRequest, key: str) -> HttpResponse:
    return _volunteer_page(request, get_object_or_404(Study.objects.select_related("collection"), key=key))


def _volunteer_page(request: HttpRequest, study: Study, preview: dict[str, Any] | None = None) -> HttpResponse:
    state = "open" if preview else study.state
    context = {"study": study, "state": state, "preview": preview, "expertise": Expertise.choices}
    return render(
        request, "review/rate.html", context | {"length": length(study, plan(study, list(study.crops.all())))}
    )
