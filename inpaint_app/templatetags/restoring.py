from typing import Any

from django import template

from annotations.models import Mural
from inpaint_app.engine.methods.registry import METHODS
from inpaint_app.limits import MOST_MARGIN, MOST_SEED

register = template.Library()


@register.inclusion_tag("inpaint_app/restore_dialog.html")
def restore_dialog(mural: Mural) -> dict[str, Any]:
    return {"mural": mural, "methods": METHODS.values(), "most_margin": MOST_MARGIN, "most_seed": MOST_SEED}
