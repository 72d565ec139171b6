"""IIIF Presentation API 3: a manifest for each exhibit, and a collection for each gallery."""

from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import Any

import cv2
import numpy as np
from django.http import HttpRequest
from django.urls import reverse
from django.utils.html import escape
from django.utils.translation import get_language
from django.utils.translation import gettext as _

from annotations.imaging.pyramid import top_level
from annotations.models import Treatment
from annotations.regions import Region
from inpaint_app.gallery.iiif.image import limit, preview, service_path
from inpaint_app.gallery.models import Exhibit, Gallery
from inpaint_app.gallery.pictures import ORIGINAL, STYLES, notice, share, styles_of
from muralsite.links import absolute

CONTEXT = "http://iiif.io/api/presentation/3/context.json"
# Damage is traced on a level of at most this side, to keep the shapes light enough for a viewer.
TRACED_SIDE = 2048

Document = dict[str, Any]


def _ours(text: Any) -> dict[str, list[str]]:
    return {get_language() or "none": [str(text)]}


def _theirs(*texts: str) -> dict[str, list[str]]:
    """A curator's words, in no known language. Viewers take a value in angle brackets for HTML."""
    return {"none": [escape(text) if text.startswith("<") and text.endswith(">") else text for text in texts]}


class Presenter:
    def __init__(self, request: HttpRequest) -> None:
        self.request = request

    def url(self, name: str, *args: Any) -> str:
        return absolute(self.request, reverse(name, args=args))

    def page(self, name: str, pk: Any, label: str) -> list[Document]:
        return [{"id": self.url(name, pk), "type": "Text", "label": _theirs(label), "format": "text/html"}]

    def image(self, exhibit: Exhibit, style: str, side: int) -> Document:
        path, width, height = preview(exhibit, side, style)
        service = absolute(self.request, service_path(exhibit, style))
        return {
            "id": absolute(self.request, path),
            "type": "Image",
            "format": "image/jpeg",
            "width": width,
            "height": height,
            "service": [{"id": service, "type": "ImageService3", "profile": "level2"}],
        }

    def manifest_link(self, exhibit: Exhibit) -> Document:
        return {"id": self.url("iiif-manifest", exhibit.pk), "type": "Manifest", "label": _theirs(exhibit.mural.title)}

    def collection_link(self, gallery: Gallery) -> Document:
        address = self.url("iiif-collection", gallery.collection_id)
        return {"id": address, "type": "Collection", "label": _theirs(gallery.collection.name)}

    def manifest(self, exhibit: Exhibit) -> Document:
        entry, version = exhibit.mural.entry, exhibit.restoration
        facts = [(label, [value]) for _name, label, value in entry.facts]
        facts += [(_("Tags"), entry.tags), (_("Method"), [version.label])]
        facts += [(_("Reconstructed"), [share(version.filled_percent)])]
        credit = " ".join(filter(None, [entry.photographer, entry.rights and f"({entry.rights})"]))
        statement = [_("The first layer is the photograph as it was taken."), notice(version)]
        statement += [_("Photograph: %(credit)s") % {"credit": credit}] if credit else []
        optional = {"summary": entry.description and _theirs(entry.description), "rights": entry.rights_uri}
        record = {"id": self.url("public-exhibit-provenance", exhibit.pk), "type": "Dataset"}
        return {
            "@context": CONTEXT,
            **self.manifest_link(exhibit),
            **{name: value for name, value in optional.items() if value},
            "metadata": [{"label": _ours(label), "value": _theirs(*values)} for label, values in facts if values],
            "requiredStatement": {"label": _ours(_("Reconstruction")), "value": _ours(" ".join(statement))},
            "thumbnail": [self.image(exhibit, ORIGINAL, 400)],
            "homepage": self.page("exhibit", exhibit.pk, exhibit.mural.title),
            "seeAlso": [record | {"label": _ours(_("Provenance")), "format": "application/json"}],
            "partOf": [self.collection_link(exhibit.gallery)],
            "items": [self.canvas(exhibit)],
        }

    def canvas_id(self, exhibit: Exhibit) -> str:
        return self.url("iiif-manifest", exhibit.pk) + "/canvas"

    def canvas(self, exhibit: Exhibit) -> Document:
        canvas, (width, height) = self.canvas_id(exhibit), exhibit.size
        # The original comes first, because simple viewers show only that.
        layers = [
            self.image(exhibit, style, limit(exhibit).side) | {"label": _ours(STYLES[style])}
            for style in styles_of(exhibit.restoration)
        ]
        painting = {"id": f"{canvas}/painting", "type": "Annotation", "motivation": "painting", "target": canvas}
        painting_page = [painting | {"body": {"type": "Choice", "items": layers}}]
        return {
            "id": canvas,
            "type": "Canvas",
            "label": _theirs(exhibit.mural.title),
            "width": width,
            "height": height,
            "items": [{"id": f"{canvas}/page", "type": "AnnotationPage", "items": painting_page}],
            "annotations": [{"id": self.url("iiif-damage", exhibit.pk), "type": "AnnotationPage"}],
        }

    def damage(self, exhibit: Exhibit) -> Document:
        """An annotation for each class of damage in the pinned revision."""
        page, revision = self.url("iiif-damage", exhibit.pk), exhibit.restoration.revision
        names = dict(exhibit.mural.collection.classes.values_list("key", "name"))
        level = max(exhibit.finest_level, top_level(exhibit.mural.width, exhibit.mural.height, TRACED_SIDE))
        items = []
        for key, region in revision.regions().items():
            if revision.layers[key]["treatment"] == Treatment.PROTECTED:
                continue
            path = "".join(_traced(region.reduced(level), 2 ** (level - exhibit.finest_level)))
            svg = f'<svg xmlns="http://www.w3.org/2000/svg"><path d="{path}"/></svg>'
            text = f"{names[key]}: {share(100 * region.area / (region.width * region.height))}"
            target = {"source": self.canvas_id(exhibit), "selector": {"type": "SvgSelector", "value": svg}}
            items.append(
                {
                    "id": f"{page}/{key}",
                    "type": "Annotation",
                    "motivation": "commenting",
                    "body": {"type": "TextualBody", "format": "text/plain", "value": text},
                    "target": {"type": "SpecificResource", **target},
                }
            )
        return {"@context": CONTEXT, "id": page, "type": "AnnotationPage", "items": items}

    def collection(self, gallery: Gallery) -> Document:
        about = gallery.collection.description
        shown = gallery.shown().select_related(None).select_related("mural").only("mural__title")
        return {
            "@context": CONTEXT,
            **self.collection_link(gallery),
            **({"summary": _theirs(about)} if about else {}),
            "homepage": self.page("gallery", gallery.collection_id, gallery.collection.name),
            "items": [self.manifest_link(exhibit) for exhibit in shown],
        }

    def everything(self, galleries: Iterable[Gallery]) -> Document:
        top = {"id": self.url("iiif-collections"), "type": "Collection", "label": _ours(_("Gallery"))}
        return {"@context": CONTEXT, **top, "items": [self.collection_link(gallery) for gallery in galleries]}


def _traced(region: Region, scale: int) -> Iterator[str]:
    """SVG subpaths along the pixels' edges. Islands of paint wind the other way, and so stay open."""
    # Doubled, so that even a hairline has an inside.
    doubled = region.array().astype(np.uint8).repeat(2, 0).repeat(2, 1)
    for contour in cv2.findContours(doubled, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)[0]:
        corners = groupby(((contour[:, 0] + 1) // 2 * scale).tolist())
        yield "M" + " ".join(f"{x},{y}" for (x, y), _same in corners) + "Z"
