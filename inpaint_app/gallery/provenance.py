"""Everything that a version came from. Its page, its API route and a bag all give this one record."""

from typing import Any

from inpaint_app.gallery.composing import losses_of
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
            "software": f"Muralsite {each.software}",
            "requested_by": name(each.requested_by),
            "created_at": each.created_at,
        }

    strokes = revision.mask_set.edits.filter(created_at__lte=revision.created_at)
    painters = User.objects.filter(pk__in=strokes.values("author"))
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
            "drawn_by": [user.username for user in painters] if named else None,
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
