"""The pages of a collection's own models. They only read: every change goes through the API."""

import uuid
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render

from annotations.models import Collection
from inpaint_app.costs import roughly
from inpaint_app.tuning.kinds import KINDS
from inpaint_app.tuning.methods import methods_of
from inpaint_app.tuning.models import LEAST_STEPS, LONGEST_NAME, MOST_STEPS, USUAL_STEPS, OwnModel

LIMITS = {"name": LONGEST_NAME, "least": LEAST_STEPS, "usual": USUAL_STEPS, "most": MOST_STEPS}


def models(request: HttpRequest, pk: uuid.UUID) -> HttpResponse:
    collection = get_object_or_404(Collection.visible_to(request.user), pk=pk)
    context = {
        "collection": collection,
        "curating": collection.is_curated_by(request.user),
        "models": OwnModel.visible_to(request.user).filter(collection=collection).select_related("job"),
        "kinds": [(kind, roughly(kind.seconds_a_step * USUAL_STEPS)) for kind in KINDS.values()],
        "limits": LIMITS,
    }
    return render(request, "tuning/models.html", context)


def model(request: HttpRequest, pk: uuid.UUID) -> HttpResponse:
    found = get_object_or_404(OwnModel.visible_to(request.user).select_related("job", "collection"), pk=pk)
    sheets = {str(row["step"]): name for row, name in zip(found.curve, found.sheets, strict=True)}
    shown = step if (step := request.GET.get("step", "")) in sheets else next(reversed(sheets), "")
    left = (found.steps - found.step) * found.seconds / found.step if found.step else 0
    context = {
        "model": found,
        "collection": found.collection,
        "curating": found.collection.is_curated_by(request.user),
        "kind": KINDS.get(found.kind),
        "methods": methods_of(found).values(),
        "plot": _plot(found),
        "sheets": sheets,
        "shown": shown,
        "sheet": sheets.get(shown),
        "left": roughly(left) if left > 0 else "",
    }
    return render(request, "tuning/model.html", context)


def _plot(model: OwnModel) -> dict[str, Any] | None:
    """The held-out loss, with places in percent from the top left."""
    if not (losses := [row["loss"] for row in model.curve]):
        return None
    low, high = min(losses), max(losses)
    places = [(100 * row["step"] / model.steps, 100 * (high - row["loss"]) / (high - low or 1)) for row in model.curve]
    points = [row | {"x": min(x, 100), "y": y} for row, (x, y) in zip(model.curve, places, strict=True)]
    lines = list(zip(points, points[1:], strict=False))
    return {"points": points, "lines": lines, "first": points[0], "best": points[losses.index(low)]}
