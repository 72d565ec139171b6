from typing import Any

from django import template

from annotations.models import Mural
from inpaint_app.lab.labels import KIND_LABELS
from inpaint_app.models import GroundTruth, Restoration
from inpaint_app.outside import LONGEST_NAME

register = template.Library()


@register.simple_tag
def lab_facts(mural: Mural) -> dict[str, Any]:
    truth = GroundTruth.objects.filter(mural=mural).select_related("source").first()
    return {
        "truth": truth,
        "kind": truth and KIND_LABELS[truth.recipe["kind"]],
        "copies": Mural.objects.filter(ground_truth__source=mural, deleted_at=None),
        "outside_methods": Restoration.outside_methods(mural.collection_id),
        "longest_name": LONGEST_NAME,
    }
