"""One way of seeing a mural: its photograph, a version, or a rendering of that version."""

from dataclasses import dataclass, replace

from django.conf import settings
from django.http import Http404
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from annotations.imaging import Cell, Image
from annotations.imaging.pyramid import open_display, open_level, tile_jpeg
from annotations.imaging.tags import COMPOSITE, TRAINED, Tags, read_tags
from inpaint_app.archive import Archive
from inpaint_app.engine.sparse import Box
from inpaint_app.gallery.composing import recipe
from inpaint_app.gallery.losses import losses_in
from inpaint_app.gallery.models import Kind
from inpaint_app.gallery.models.versions import RENDERINGS
from inpaint_app.models import Restoration
from muralsite import __version__

ORIGINAL, RESTORED = "original", "restored"
STYLES = {
    ORIGINAL: gettext_lazy("Original"),
    RESTORED: gettext_lazy("Reconstruction"),
    **{kind.value: kind.label for kind in RENDERINGS},
}


@dataclass(frozen=True)
class Picture:
    version: Restoration
    style: str
    # None for the original.
    archive: Archive | None

    @classmethod
    def of(cls, version: Restoration, style: str = RESTORED) -> "Picture":
        if style in (ORIGINAL, RESTORED):
            return cls(version, style, version.archive if style == RESTORED else None)
        if not (rendering := version.derivatives.filter(kind=style).exclude(file="").first()):
            raise Http404(_("That rendering has not been made yet."))
        return cls(version, style, rendering.archive)

    def tile(self, level: int, cell: Cell) -> bytes:
        if self.archive:
            return self.archive.tile(level, cell)
        return tile_jpeg(self.version.mural.working_path, level, cell)

    def view(self, level: int, box: Box) -> Image:
        """In sRGB."""
        if self.archive:
            return self.archive.view(level, box)
        return open_display(self.version.mural.working_path, level).crop(*box)

    def image(self) -> Image:
        """Whole, at the original's depth and in its colour space."""
        return self.archive.composite() if self.archive else open_level(self.version.mural.working_path)

    @property
    def source_type(self) -> str:
        """IPTC's term. A classical fill is no AI, and a result made elsewhere is only if its own file says so."""
        if read_tags(self.version.mural.original_path).source_type:
            return TRAINED
        if self.style == ORIGINAL:
            return ""
        return TRAINED if self.style != Kind.NEUTRAL and any(map(_trained, _makers(self.version))) else COMPOSITE

    def tags(self) -> Tags:
        """The catalogue's photographer and rights, or else those in the photograph's own tags."""
        mural = self.version.mural
        entry, own = mural.entry, read_tags(mural.original_path)
        return replace(
            own,
            creator=entry.photographer or own.creator,
            rights=entry.rights or own.rights,
            rights_uri=entry.rights_uri,
            title=mural.title,
            description=notice(self.version) if self.archive else origin(self.version),
            software=f"Muralsite {__version__}",
            source_type=self.source_type,
        )


def _makers(version: Restoration) -> set[Restoration]:
    base, picks = recipe(version)
    replaced = picks and len(picks) == len(losses_in(base.archive).boxes)
    return set(filter(None, picks.values())) | (set() if replaced else {base})


def _trained(version: Restoration) -> bool:
    return bool(
        version.weights_sha256 or (version.upload and read_tags(settings.DATA_DIR / version.upload).source_type)
    )


def styles_of(version: Restoration) -> list[str]:
    """Those that can be shown now, the original first."""
    made = {each.kind for each in version.derivatives.all() if each.file}
    return [style for style in STYLES if style in made or style not in RENDERINGS]


def origin(version: Restoration) -> str:
    """A warning, where the picture shows no real damage."""
    if not version.mural.synthetic:
        return ""
    if hasattr(version.mural, "ground_truth"):
        return _("A program added this damage to the picture. It is not on any wall.")
    return _("A program painted and damaged this mural. It shows no real wall.")


def notice(version: Restoration) -> str:
    """What goes with every reconstruction, wherever it travels."""
    text = _(
        "Digital reconstruction: %(share)s of the picture is filled in. "
        "The fill is a hypothesis, and no evidence of what was painted there."
    )
    drawn = _("It follows contours that a person drew.") if version.line_pixels else ""
    return " ".join(filter(None, [text % {"share": share(version.filled_percent)}, drawn, origin(version)]))


def share(percent: float) -> str:
    """Never "0.0%" for something that is there."""
    return "<0.1%" if 0 < percent < 0.1 else f"{percent:.1f}%"
