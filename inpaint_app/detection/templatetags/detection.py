from typing import Any

from django import template
from django.db.models import F, QuerySet

from annotations.models import Collection, Revision
from inpaint_app.detection.detectors import KIND, can_learn
from inpaint_app.engine.detection.grades import MOST_SENSITIVE, USUAL
from inpaint_app.tuning.models import OwnModel

register = template.Library()


@register.simple_tag
def with_suggested(revisions: QuerySet[Revision]) -> QuerySet[Revision]:
    return revisions.annotate(suggested_pixels=F("suggested__pixels"))


@register.simple_tag
def sensitivities() -> dict[str, int]:
    return {"most": MOST_SENSITIVE, "usual": USUAL}


@register.simple_tag
def learning(collection: Collection) -> dict[str, Any]:
    detectors = OwnModel.objects.filter(collection=collection, kind=KIND)
    return {
        "possible": can_learn(collection.pk),
        "latest": detectors.filter(deleted_at=None).select_related("job").first(),
        "chosen": OwnModel.chosen_for(collection.pk, KIND),
        "number": detectors.count() + 1,
    }
