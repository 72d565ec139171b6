"""Everything that a version came from. Its page, its API route and a bag all give this one record."""

from typing import Any

from django.utils.translation import gettext as _

from inpaint_app.gallery.composing import followed_lines, losses_of
from inpaint_app.gallery.models import Composite, Exhibit, Kind
from inpaint_app.gallery.pictures import Picture
from inpaint_app.gallery.ratings import ratings
from inpaint_app.models import Restoration
from muralsite.accounts.models import User

SCORE = ("metric", "label", "implementation", "weights", "higher_is_better", "before", "after", "decimals")


def provenance(version: Restoration, exhibit: Exhibit | None = None) -> dict[str, Any]:
    """With `exhibit`, as the public has it: without file names, and without people unless the curator names them."""
    mural, revision, named = version.mural, version.revision, not exhibit or exhibit.names

    def name(user: User | None) -> str | None:
        return user.username if user and named else None

    def lines(each: Restoration) -> dict[str, Any]:
        sources = followed_lines(each) if Composite.of(each) else [each]
        people = {user.username for source in sources for user in source.revision.authors(drew=True)}
        return {
            "pixels": each.line_pixels,
            "sha256": each.lines_sha256,
            "drawn_by": sorted(people) if named else None,
            "note": _("These contours are a person’s hypothesis, and no evidence of what was painted there."),
        }

    def making(each: Restoration) -> dict[str, Any]:
        return {
            "id": each.pk,
            "method": each.method,
            "label": each.label,
            "weights_sha256": each.weights_sha256 or None,
            "seed": None if each.upload or Composite.of(each) else each.seed,
            "upload_sha256": each.upload_sha256 or None,
            "mask_revision": each.revision.number,
            "margin": each.margin,
            "lines": lines(each) if each.line_pixels else None,
            "line_weights_sha256": each.line_weights_sha256 or None,
            "line_extractor": each.line_extractor or None,
            "software": f"Muralsite {each.software}",
            "requested_by": name(each.requested_by),
            "created_at": each.created_at,
        }

    check = version.derivatives.filter(kind=Kind.CHECK).first()
    record = {
        **making(version),
        "digital_source_type": Picture.of(version).source_type,
        "filled_pixels": version.filled_pixels,
        "photograph": {
            "title": mural.title,
            "file_name": None if exhibit else mural.file_name,
            "sha256": mural.sha256,
            "width": mural.width,
            "height": mural.height,
            "synthetic": mural.synthetic,
        },
        "mask": {
            "revision": revision.number,
            "created_at": revision.created_at,
            "drawn_by": [user.username for user in revision.authors(masked=True)] if named else None,
            "line_pixels": revision.lines().area,
            "suggested_pixels": revision.suggested.pixels if hasattr(revision, "suggested") else 0,
            "approved_at": revision.approved_at,
            "approved_by": name(revision.approved_by),
        },
        "check": check.findings if check else None,
        "scores": [{field: getattr(score, field) for field in SCORE} for score in version.scores.all()],
        "ratings": ratings([version], public=bool(exhibit))[version.pk],
    }
    if Composite.of(version):
        losses = losses_of(version)
        record["sources"] = [making(each) for each in dict.fromkeys(loss["source"] for loss in losses) if each]
        record["losses"] = [loss | {"source": loss["source"] and loss["source"].pk} for loss in losses]
    return record
