"""What the comparison's script may show of a mural: its original, its versions and their renderings."""

from collections.abc import Iterator, Sequence
from typing import Any

from django.urls import reverse
from django.utils.translation import gettext as _

from annotations.models import Mural
from inpaint_app.gallery.models import Composite, Exhibit
from inpaint_app.gallery.models.versions import RENDERINGS
from inpaint_app.gallery.pictures import ORIGINAL, RESTORED, STYLES, styles_of

FIRST_TILE = (0, 0, 0)

Layer = dict[str, Any]


def figures(version: Any) -> Iterator[str]:
    """Its scores and its newest rating, in a few words each."""
    for score in version.scores.all():
        if score.after is not None:
            yield f"{score.label} {score.after:.2f}"
    for rating in version.ratings[:1]:
        label = _("Simulated raters") if rating["simulated"] else _("Volunteers")
        yield f"{label} {rating['mean']:.1f}/{rating['points']}"


def _original(tiles: str) -> Layer:
    return {"id": ORIGINAL, "label": STYLES[ORIGINAL], "tiles": tiles}


def members_layers(mural: Mural, versions: Sequence[Any]) -> list[Layer]:
    """Each version has been given its `name` and `figures`. A rendering that is not made yet says where to ask."""
    layers = [_original(reverse("mural-tile", args=[mural.pk, *FIRST_TILE]))]
    for version in (version for version in versions if version.ready):
        pk, made = version.pk, styles_of(version)
        shared = {"version": pk, "outline": reverse("version-outline", args=[pk, *FIRST_TILE])}
        layers.append(
            {
                "id": pk,
                "label": version.name,
                "tiles": reverse("restoration-tile", args=[pk, *FIRST_TILE]),
                "figures": version.figures,
                "parts": reverse("version-parts", args=[pk]),
                "ranking": reverse("judged-losses", args=[pk]),
                "compose": reverse("version-composite", args=[pk]),
                "source": not Composite.of(version),
                **shared,
            }
        )
        for kind in RENDERINGS:
            layer = {"id": f"{pk}.{kind}", "label": f"{version.name}, {kind.label.lower()}", "style": kind, **shared}
            if kind in made:
                layers.append(layer | {"tiles": reverse("version-rendering", args=[pk, kind, *FIRST_TILE])})
            else:
                layers.append(layer | {"request": reverse("version-derivatives", args=[pk])})
    return layers


def public_layers(exhibit: Exhibit) -> list[Layer]:
    def tiles(side: str) -> str:
        return reverse("public-exhibit-tile", args=[exhibit.pk, side, *FIRST_TILE])

    layers = [_original(tiles(ORIGINAL))]
    for style in styles_of(exhibit.restoration)[1:]:
        layer = {"label": STYLES[style], "tiles": tiles(style), "outline": tiles("outline"), "version": RESTORED}
        if style == RESTORED:
            layers.append(layer | {"id": RESTORED, "parts": reverse("public-exhibit-parts", args=[exhibit.pk])})
        else:
            layers.append(layer | {"id": f"{RESTORED}.{style}", "style": style})
    return layers
