"""Finds where the names of tests/support/furnished.py have become more than text."""

import csv
import io
import re
import zipfile
from email.message import Message
from pathlib import PurePosixPath
from xml.etree import ElementTree


def escapes(headers, content):
    header = Message()
    header["Content-Disposition"] = headers.get("Content-Disposition", "")
    name = header.get_filename() or ""
    if re.search(r"[/\\\r\n]|^\.", name):
        yield f"it is saved as {name!r}"
    yield from _inside(f"{headers.get('Content-Type')} {PurePosixPath(name).suffix}", content)


def _inside(kind, content):
    if content.startswith(b"PK\3\4"):
        archive = zipfile.ZipFile(io.BytesIO(content))
        for name in archive.namelist():
            if re.search(r"\\|^/|(^|/)\.\.(/|$)", name):
                yield f"it unpacks to {name!r}"
            yield from _inside(PurePosixPath(name).suffix, archive.read(name))
    elif "csv" in kind:
        cells = (cell for row in csv.reader(io.StringIO(content.decode("utf-8-sig"))) for cell in row)
        yield from (f"the cell {cell!r} is a formula" for cell in cells if cell.startswith("="))
    elif re.search("html|xml|svg", kind):
        if b"<x-typed" in content:
            yield "a name became an element"
        if b"=1+1'\"" in content and "html" in kind:
            yield "a name ended an attribute"
        if "html" not in kind:
            ElementTree.fromstring(content)
    elif packet := re.search(rb"<x:xmpmeta.*</x:xmpmeta>", content, re.S):
        yield from _inside("xml", packet[0])
