"""Files to take away. Each is written to disk tile by tile and sent from there, so none is ever whole in memory."""

import tempfile
import threading
from dataclasses import replace
from pathlib import Path
from typing import IO

from django.utils.translation import gettext as _

from annotations.imaging.copies import cut_out, halved, web_jpeg
from annotations.imaging.files import fits_png, lossless_suffix
from annotations.imaging.masks import mask_image
from annotations.imaging.pyramid import top_level
from annotations.imaging.tags import write_tagged
from inpaint_app.engine.sparse import Box
from inpaint_app.gallery.pictures import Picture
from muralsite.errors import Refusal

FORMS = ("master", "web", "fill")
WEB_SIDE = 2560
# A wall takes many seconds to write, and visitors may ask for one too.
_writing = threading.Semaphore(2)


def export(picture: Picture, form: str, halvings: int = 0) -> tuple[IO[bytes], str]:
    """An open file, which is gone once closed, and its suffix."""
    mural, tags = picture.version.mural, picture.tags()
    with _writing, tempfile.TemporaryDirectory() as scratch:
        if form == "web":
            level = max(halvings, top_level(mural.width, mural.height, WEB_SIDE) - 1)
            image = picture.view(level, Box(0, 0, mural.width >> level, mural.height >> level))
            (path := Path(scratch, "web.jpg")).write_bytes(web_jpeg(image, WEB_SIDE, tags))
        elif form == "master":
            image = halved(picture.image(), halvings)
            path = Path(scratch, "master" + lossless_suffix(image, mural.original_path))
            write_tagged(image, path, tags, None if halvings else mural.original_path)
        elif picture.archive:
            mask = mask_image(mural.width, mural.height, picture.archive.mask().tiles())
            image = cut_out(picture.image(), mask, halvings)
            tags = replace(tags, title=_("%(title)s: the fill alone") % {"title": tags.title})
            write_tagged(image, path := Path(scratch, "fill.png" if fits_png(image) else "fill.tif"), tags)
        else:
            raise Refusal(_("The original has no fill."))
        return path.open("rb"), path.suffix


def export_name(picture: Picture, form: str, suffix: str) -> str:
    method = picture.version.method if picture.archive else ""
    parts = [picture.version.mural.title, picture.style, method, "" if form == "master" else form]
    return "-".join(filter(None, parts)) + suffix
