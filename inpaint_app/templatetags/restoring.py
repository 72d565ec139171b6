from typing import Any

from django import template
from django.utils.html import format_html
from django.utils.translation import gettext as _

from annotations.models import MaskSet, Mural
from inpaint_app.costs import roughly
from inpaint_app.engine.methods.registry import DEFAULT_METHOD, METHODS, Method
from inpaint_app.limits import MOST_FILLS, MOST_MARGIN, MOST_SEED
from inpaint_app.models import method_label
from inpaint_app.tuning.methods import offered, stand_ins

register = template.Library()


@register.inclusion_tag("inpaint_app/restore_dialog.html")
def restore_dialog(mural: Mural) -> dict[str, Any]:
    chosen, methods = stand_ins(mural.collection_id), offered(mural.collection_id).values()
    # Each with what will run for it. A chosen model is listed only in the place that it takes.
    pairs = [(method, chosen.get(method.name, method)) for method in methods if method not in chosen.values()]
    return {
        "mural": mural,
        "quick": [pair for pair in pairs if not pair[1].slow or pair[0].name == DEFAULT_METHOD],
        "slow": [pair for pair in pairs if pair[1].slow and pair[0].name != DEFAULT_METHOD],
        "default": DEFAULT_METHOD,
        "stand_ins": bool(chosen),
        "drawn": MaskSet.main(mural).tiles.drawn().exists(),
        "most_margin": MOST_MARGIN,
        "most_seed": MOST_SEED,
        "most_fills": MOST_FILLS,
    }


@register.filter
def label(method: Method) -> str:
    return method_label(method.name)


@register.filter
def description(method: Method) -> str:
    return _(method.description) if method.name in METHODS else method.description


@register.filter
def slowness(method: Method) -> str:
    return _("About %(time)s for each 256 px.") % {"time": roughly(method.seconds)} if method.slow else ""


@register.simple_tag
def cost_of(method: Method) -> str:
    """The attributes that `static/tuning/costs.js` reads."""
    return format_html('data-seconds="{}" {}', method.seconds, "data-slow" if method.slow else "")
