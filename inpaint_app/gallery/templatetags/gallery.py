from datetime import datetime
from typing import Any

from django import template
from django.utils import timezone

from inpaint_app.gallery.iiif.image import preview
from inpaint_app.gallery.models import Exhibit
from inpaint_app.gallery.pictures import share

register = template.Library()
register.filter(share)


@register.filter
def moment(text: str) -> datetime:
    return timezone.localtime(datetime.fromisoformat(text))


@register.inclusion_tag("gallery/photograph.html")
def photograph(exhibit: Exhibit, side: int, alt: str = "") -> dict[str, Any]:
    """The original, within a square of `side`."""
    return dict(zip(("path", "width", "height"), preview(exhibit, side), strict=True), alt=alt)


@register.filter
def aspect(mural: Any) -> str:
    """For laying pictures out in rows. The longest friezes and pillars are letterboxed."""
    return f"{min(max(mural.width / mural.height, 0.6), 3):.3f}"
