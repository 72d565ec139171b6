"""Who made a picture and how: read from a photograph's tags, and written into the files made from it."""

import re
import struct
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any
from xml.sax.saxutils import escape

import pyvips
from defusedxml import ElementTree
from PIL.Image import Exif

from annotations.imaging.colour import PROFILE
from annotations.imaging.decoders import kind_of
from annotations.imaging.files import open_upright, write_lossless

ARTIST, COPYRIGHT = 315, 33432
SOURCE_TYPES = "http://cv.iptc.org/newscodes/digitalsourcetype/"
TRAINED, COMPOSITE = SOURCE_TYPES + "compositeWithTrainedAlgorithmicMedia", SOURCE_TYPES + "composite"
NAMESPACES = {
    "rdf": "http://www.w3.org/1999/02/22-rdf-syntax-ns#",
    "dc": "http://purl.org/dc/elements/1.1/",
    "xmp": "http://ns.adobe.com/xap/1.0/",
    "xmpRights": "http://ns.adobe.com/xap/1.0/rights/",
    "Iptc4xmpExt": "http://iptc.org/std/Iptc4xmpExt/2008-02-29/",
}
NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
# All of a JPEG's XMP must fit one 64 KB segment.
LONGEST = 2000


@dataclass(frozen=True)
class Tags:
    creator: str = ""
    rights: str = ""
    rights_uri: str = ""
    title: str = ""
    description: str = ""
    software: str = ""
    source_type: str = ""

    def xmp(self) -> bytes:
        words = '<rdf:Alt><rdf:li xml:lang="x-default">{}</rdf:li></rdf:Alt>'
        properties = [
            ("dc:creator", "<rdf:Seq><rdf:li>{}</rdf:li></rdf:Seq>", self.creator),
            ("dc:rights", words, self.rights),
            ("dc:title", words, self.title),
            ("dc:description", words, self.description),
            ("xmpRights:WebStatement", "{}", self.rights_uri),
            ("xmp:CreatorTool", "{}", self.software),
            ("Iptc4xmpExt:DigitalSourceType", "{}", self.source_type),
        ]
        body = "".join(
            f"<{name}>{form.format(escape(NOT_XML.sub('', value[:LONGEST])))}</{name}>"
            for name, form, value in properties
            if value
        )
        names = " ".join(f'xmlns:{prefix}="{uri}"' for prefix, uri in NAMESPACES.items())
        return (
            '<?xpacket begin="\ufeff" id="W5M0MpCehiHzreSzNTczkc9d"?><x:xmpmeta xmlns:x="adobe:ns:meta/">'
            f'<rdf:RDF {names}><rdf:Description rdf:about="">{body}</rdf:Description></rdf:RDF>'
            '</x:xmpmeta><?xpacket end="w"?>'
        ).encode()


@lru_cache(1024)
def read_tags(path: Path) -> Tags:
    """Its author, its rights, and whether a trained model made part of it: from XMP, or else EXIF, or else IPTC."""
    exif, xmp, iptc = _blocks(path)
    creator, rights = (
        _from_xmp(xmp, name) or _text(exif.get(tag)) or _from_iptc(iptc, dataset)
        for name, tag, dataset in (("creator", ARTIST, b"\x50"), ("rights", COPYRIGHT, b"\x74"))
    )
    return Tags(creator, rights, source_type=TRAINED if b"rainedAlgorithmicMedia" in xmp else "")


def _blocks(path: Path) -> tuple[dict[int, Any], bytes, bytes]:
    kind = kind_of(path)
    if kind in ("jpeg2000", "bmp"):
        return {}, b"", b""
    if kind == "heic":
        import pi_heif

        info = pi_heif.open_heif(path).info
        return _exif(info.get("exif") or b""), info.get("xmp") or b"", b""
    image = open_upright(path)
    exif, xmp, iptc = (image.get(f) if image.get_typeof(f) else b"" for f in ("exif-data", "xmp-data", "iptc-data"))
    if kind == "tiff":
        import tifffile

        # libvips does not read a TIFF's own tags.
        with tifffile.TiffFile(path) as file:
            return {tag: file.pages.first.tags.valueof(tag) for tag in (ARTIST, COPYRIGHT)}, xmp, iptc
    return _exif(exif), xmp, iptc


def _exif(data: bytes) -> dict[int, Any]:
    exif = Exif()
    with suppress(SyntaxError, struct.error):
        exif.load(data)
        # Pillow takes the bytes for Latin-1, but editors write UTF-8.
        return {tag: value.encode("latin-1") for tag in (ARTIST, COPYRIGHT) if isinstance(value := exif.get(tag), str)}
    return {}


def _text(value: Any) -> str:
    if isinstance(value, bytes):
        try:
            value = value.decode()
        except UnicodeDecodeError:
            value = value.decode("latin-1")
    return value.replace("\0", " ").strip() if isinstance(value, str) else ""


def _from_xmp(xmp: bytes, name: str) -> str:
    with suppress(SyntaxError, ValueError):
        items = ElementTree.fromstring(xmp.rstrip(b"\0")).findall(f".//dc:{name}//rdf:li", NAMESPACES)
        return "; ".join(dict.fromkeys(filter(None, (_text(item.text) for item in items))))
    return ""


def _from_iptc(iptc: bytes, dataset: bytes) -> str:
    rest = iptc.partition(b"\x1c\x02" + dataset)[2]
    return _text(rest[2 : 2 + int.from_bytes(rest[:2])])


def tagged(image: pyvips.Image, tags: Tags) -> pyvips.Image:
    """With its profile, these tags and no others, so that no GPS position comes along."""
    image = image.copy()
    for field in set(image.get_fields()) - {PROFILE}:
        image.remove(field)
    image.set_type(pyvips.GValue.blob_type, "xmp-data", tags.xmp())
    for field, value in (("Artist", tags.creator), ("Copyright", tags.rights)):
        # libvips writes only ASCII there, and drops whatever stands in the last brackets.
        if value and value.isascii():
            image.set_type(pyvips.GValue.gstr_type, f"exif-ifd0-{field}", f"{value} (ASCII)")
    return image


def write_tagged(image: pyvips.Image, path: Path, tags: Tags, original: Path | None = None) -> None:
    """As `write_lossless`."""
    write_lossless(tagged(image, tags), path, original)
    if path.suffix != ".png":
        _add_to_tiff(path, {ARTIST: tags.creator, COPYRIGHT: tags.rights})


def _add_to_tiff(path: Path, texts: dict[int, str]) -> None:
    """libvips drops these tags, so append a copy of the file's directory that has them, and point to it."""
    with path.open("r+b") as file:
        header = file.read(16)
        order = "<" if header[:2] == b"II" else ">"
        big = struct.unpack_from(order + "H", header, 2)[0] == 43
        count, word = (struct.Struct(order + code) for code in ("QQ" if big else "HI"))
        entry = struct.Struct(f"{order}HH{word.format[1]}{word.size}s")
        file.seek(word.unpack_from(header, word.size)[0])
        entries = list(entry.iter_unpack(file.read(count.unpack(file.read(count.size))[0] * entry.size)))

        def append(data: bytes) -> bytes:
            file.write(b"\0" * (file.seek(0, 2) % 2))
            place = file.tell()
            file.write(data)
            return word.pack(place)

        for tag, text in texts.items():
            if text:
                data = text.encode() + b"\0"
                entries.append((tag, 2, len(data), data if len(data) <= word.size else append(data)))
        place = append(count.pack(len(entries)) + b"".join(entry.pack(*e) for e in sorted(entries)) + word.pack(0))
        file.seek(word.size)
        file.write(place)


def with_xmp(jpeg: bytes, tags: Tags) -> bytes:
    """Tags a JPEG that has none, without encoding it again."""
    segment = b"http://ns.adobe.com/xap/1.0/\0" + tags.xmp()
    start = 4 + int.from_bytes(jpeg[4:6]) if jpeg[2:4] == b"\xff\xe0" else 2
    return jpeg[:start] + b"\xff\xe1" + (len(segment) + 2).to_bytes(2) + segment + jpeg[start:]
