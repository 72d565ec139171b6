"""A whole collection as a BagIt bag (RFC 8493), zipped as it is sent."""

import hashlib
import io
import json
import zipfile
from collections.abc import Generator, Iterable, Iterator
from itertools import chain
from pathlib import Path
from typing import IO, Any

from django.core.serializers.json import DjangoJSONEncoder
from django.utils import timezone
from django.utils.text import slugify

from annotations.imaging import Cell
from annotations.imaging.drawings import drawing_png
from annotations.imaging.masks import Tile, mask_png
from annotations.models import Collection, MaskSet, Mural
from annotations.models.masks import Layers
from inpaint_app.gallery.checking import check
from inpaint_app.gallery.composing import lines_of
from inpaint_app.gallery.exports import export
from inpaint_app.gallery.models import Exhibit
from inpaint_app.gallery.models.publishing import preferred
from inpaint_app.gallery.pictures import Picture
from inpaint_app.gallery.provenance import provenance
from inpaint_app.gallery.spreadsheet import write_catalogue
from inpaint_app.models import Restoration
from muralsite import __version__

File = tuple[str, IO[bytes]]


class _Outlet(io.RawIOBase):
    """Holds what zipfile writes until it is taken. It cannot seek, so zipfile never goes back."""

    def __init__(self) -> None:
        self.held = bytearray()

    def write(self, data: Any) -> int:
        self.held += data
        return len(data)

    def take(self) -> bytes:
        taken, self.held = bytes(self.held), bytearray()
        return taken


def folder_name(title: str) -> str:
    # At most 4 bytes a character, within every file system's 255.
    return slugify(title, allow_unicode=True)[:50] or "untitled"


def bag(collection: Collection) -> Generator[bytes, None, None]:
    outlet, root = _Outlet(), folder_name(collection.name)
    payload: dict[str, tuple[str, int]] = {}
    described: dict[str, tuple[str, int]] = {}
    with zipfile.ZipFile(outlet, "w") as archive:
        for name, file in chain(_payload(collection), _tag_files(collection, payload, described)):
            digest, size = hashlib.sha256(), 0
            member = zipfile.ZipInfo(f"{root}/{name}", timezone.localtime().timetuple()[:6])
            member.external_attr = 0o644 << 16
            with file, archive.open(member, "w", force_zip64=True) as target:
                while chunk := file.read(2**20):
                    digest.update(chunk)
                    size += target.write(chunk)
                    yield outlet.take()
            (payload if name.startswith("data/") else described)[name] = digest.hexdigest(), size
    yield outlet.take()


def _tag_files(
    collection: Collection, payload: dict[str, tuple[str, int]], described: dict[str, tuple[str, int]]
) -> Iterator[File]:
    """Each is made only after the files before it have been sent and entered in those lists."""

    def manifest(files: dict[str, tuple[str, int]]) -> IO[bytes]:
        return io.BytesIO("".join(f"{digest}  {name}\n" for name, (digest, _size) in files.items()).encode())

    about = {
        "Bag-Software-Agent": f"Muralsite {__version__}",
        "Bagging-Date": timezone.localdate(),
        "External-Identifier": f"urn:uuid:{collection.pk}",
        "External-Description": " ".join(f"{collection.name}. {collection.description}".split()),
        "Payload-Oxum": f"{sum(size for _digest, size in payload.values())}.{len(payload)}",
    }
    yield "bagit.txt", io.BytesIO(b"BagIt-Version: 1.0\nTag-File-Character-Encoding: UTF-8\n")
    yield "bag-info.txt", io.BytesIO("".join(f"{label}: {value}\n" for label, value in about.items()).encode())
    yield "manifest-sha256.txt", manifest(payload)
    yield "tagmanifest-sha256.txt", manifest(described)


def _json(document: Any) -> IO[bytes]:
    return io.BytesIO(json.dumps(document, cls=DjangoJSONEncoder, ensure_ascii=False, indent=1).encode())


def _payload(collection: Collection) -> Iterator[File]:
    murals = collection.live_murals()
    yield "data/catalogue.csv", io.BytesIO(write_catalogue(murals))
    yield "data/classes.json", _json(list(collection.classes.values("key", "name", "colour", "treatment")))
    published = {each.mural_id: each.restoration_id for each in Exhibit.live().filter(mural__in=murals)}
    mastered = {*published.values(), *(each.pk for each in preferred(murals))}
    for mural in murals.select_related("entry"):
        folder = f"data/{folder_name(mural.title)}-{mural.pk}"
        about = {"id": mural.pk, "title": mural.title, "file_name": mural.file_name, "sha256": mural.sha256}
        chosen = {"version_of_record": mural.entry.record_id, "published_version": published.get(mural.pk)}
        yield f"{folder}/mural.json", _json(about | chosen | {"synthetic": mural.synthetic})
        yield f"{folder}/original{Path(mural.original).suffix}", mural.original_path.open("rb")
        draft, pngs = MaskSet.main(mural), dict[bytes, bytes]()
        yield from _masks(f"{folder}/masks/current", mural, draft.layers(), pngs)
        yield from _drawing(f"{folder}/lines/current.png", mural, draft.lines().tiles())
        versions = list(Restoration.finished().filter(mural=mural))
        for revision in {version.revision for version in versions}:
            yield from _masks(f"{folder}/masks/revision-{revision.number}", mural, revision.regions(), pngs)
            yield from _drawing(f"{folder}/lines/revision-{revision.number}.png", mural, revision.lines().tiles())
        for version in versions:
            yield from _version(f"{folder}/versions/{version.pk}", version, version.pk in mastered)


def _masks(folder: str, mural: Mural, layers: Layers, pngs: dict[bytes, bytes]) -> Iterator[File]:
    """`pngs` remembers those of this mural, whose draft and revisions mostly agree."""
    for key, region in layers.items():
        if (digest := hashlib.sha256(region.edges.tobytes()).digest()) not in pngs:
            pngs[digest] = mask_png(mural.width, mural.height, region.tiles())
        yield f"{folder}/{key}.png", io.BytesIO(pngs[digest])


def _drawing(name: str, mural: Mural, tiles: Iterable[tuple[Cell, Tile]]) -> Iterator[File]:
    if drawn := list(tiles):
        yield name, io.BytesIO(drawing_png(mural.width, mural.height, drawn))


def _version(folder: str, version: Restoration, mastered: bool) -> Iterator[File]:
    record = provenance(version)
    yield f"{folder}/provenance.json", _json(record | {"check": record["check"] or check(version)})
    yield from _drawing(f"{folder}/lines.png", version.mural, lines_of(version).tiles())
    # Every fill, but few masters: each is the size of the wall, and is only the fill laid over the original.
    for form in ("fill", "master") if mastered else ("fill",):
        file, suffix = export(Picture.of(version), form)
        yield f"{folder}/{form}{suffix}", file
