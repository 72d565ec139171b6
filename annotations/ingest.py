"""Taking photographs in: one file, or a zip of them."""

import errno
import hashlib
import lzma
import re
import shutil
import tempfile
import unicodedata
import uuid
import zipfile
import zlib
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path, PurePosixPath
from typing import IO

from django.conf import settings
from django.db import IntegrityError, transaction
from django.utils.translation import gettext as _

from annotations.imaging import Image
from annotations.imaging.decoders import Header
from annotations.imaging.files import READABLE, SUFFIXES, measure
from annotations.imaging.folders import is_clutter
from annotations.imaging.masks import mask_tiles
from annotations.models import Collection, MaskSet, Mural, Revision
from annotations.models.collections import UNCLASSIFIED
from annotations.models.masks import Change
from muralsite.accounts.models import User
from muralsite.durable import move_into_place
from muralsite.errors import NoRoom, Refusal
from muralsite.jobs.models import Job, Queue
from muralsite.room import check_bytes, check_room

MOST_IN_A_ZIP = 10_000
UTF8_FLAG = 0x800
NOT_TEXT = re.compile("[\x00-\x1f\ud800-\udfff]")
BAD_ZIP = (zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError, RuntimeError, ValueError)


class AlreadyHere(Refusal):
    def __init__(self, name: str, mural: Mural) -> None:
        super().__init__(_("%(name)s is already here, as “%(title)s”.") % {"name": name, "title": mural.title})
        self.mural = mural


@dataclass
class Intake:
    """What became of each file: one that is refused does not stop the rest."""

    added: list[Mural] = field(default_factory=list)
    refused: list[str] = field(default_factory=list)


def tidy_name(name: str) -> PurePosixPath:
    """Old archives and shares hold names in bytes that are no text."""
    return PurePosixPath(NOT_TEXT.sub("\ufffd", unicodedata.normalize("NFC", name).replace("\\", "/")))


def check_name(path: PurePosixPath) -> None:
    if path.suffix.lower() not in SUFFIXES:
        raise Refusal(
            _("%(name)s is not an image. Muralsite takes %(kinds)s.") % {"name": path.name, "kinds": READABLE}
        )


def keep_original(file: IO[bytes], name: str) -> tuple[PurePosixPath, Header, str, str]:
    """Store the file under its hash. Returns its name, its header, its SHA-256 and its place in the data folder."""
    check_name(path := tidy_name(name))
    with tempfile.TemporaryDirectory(dir=settings.DATA_DIR / "tmp") as scratch:
        copy, digest = Path(scratch, "original" + path.suffix.lower()), hashlib.sha256()
        with copy.open("wb") as target:
            while chunk := file.read(2**22):
                check_bytes(path.name, target.tell() + len(chunk))
                check_room(path.name, len(chunk))
                digest.update(chunk)
                target.write(chunk)
        header, sha256 = measure(copy, path.name), digest.hexdigest()
        original = f"originals/{sha256[:2]}/{sha256}{copy.suffix}"
        move_into_place(copy, settings.DATA_DIR / original)
    return path, header, sha256, original


def add_photograph(
    collection: Collection, file: IO[bytes], name: str, user: User | None, *, synthetic: bool = False
) -> Mural:
    """Keep the file byte for byte, and queue the building of its tiles."""
    path, header, sha256, original = keep_original(file, name)
    try:
        with transaction.atomic():
            mural_id = uuid.uuid4()
            mural = collection.murals.create(
                id=mural_id,
                title=path.stem[:255],
                file_name=path.name[-255:],
                synthetic=synthetic,
                uploaded_by=user,
                sha256=sha256,
                width=header.width,
                height=header.height,
                original=original,
                job=Job.submit("build_tiles", mural_id, collection.pk, Queue.CPU),
            )
            mural.mask_sets.create()
    except IntegrityError:
        raise AlreadyHere(path.name, collection.murals.get(sha256=sha256, deleted_at=None)) from None
    return mural


def is_zip(name: str) -> bool:
    return name.lower().endswith(".zip")


def add_upload(
    collection: Collection, file: IO[bytes], name: str, user: User | None, since: datetime | None = None
) -> Intake:
    """What this user added after `since` counts as added again: an interrupted attempt at this file did that."""
    intake = Intake()

    def add(content: IO[bytes], called: str) -> None:
        try:
            mural = add_photograph(collection, content, called, user)
        except AlreadyHere as duplicate:
            mural = duplicate.mural
            if not since or mural.created_at < since or mural.uploaded_by != user or mural in intake.added:
                raise
        intake.added.append(mural)

    if not is_zip(name):
        add(file, name)
        return intake
    archive, members = _open_zip(file, name)
    for member in members:
        inner = member_name(member)
        try:
            with archive.open(member) as content:
                add(content, inner)
        except NoRoom:
            raise
        except Refusal as refusal:
            intake.refused.append(str(refusal))
        except NotImplementedError:
            # Windows packs large files with Deflate64.
            problem = _("%(name)s is packed in a way that cannot be unpacked here. Add it outside a zip.")
            intake.refused.append(problem % {"name": inner})
        except (*BAD_ZIP, OSError) as error:
            # bzip2's errors have no number, and a seek to a damaged offset is invalid. Others are the disk's.
            if isinstance(error, OSError) and error.errno not in (None, errno.EINVAL):
                raise
            intake.refused.append(_("%(name)s cannot be unpacked: it is damaged or has a password.") % {"name": inner})
    return intake


def _open_zip(file: IO[bytes], name: str) -> tuple[zipfile.ZipFile, list[zipfile.ZipInfo]]:
    try:
        archive = zipfile.ZipFile(file)
    except BAD_ZIP as error:
        raise Refusal(_("%(name)s is not a zip, or is cut short.") % {"name": name}) from error
    members = [m for m in archive.infolist() if not m.filename.endswith("/") and not is_clutter(tidy_name(m.filename))]
    if not 0 < len(members) <= MOST_IN_A_ZIP:
        raise Refusal(
            _("%(name)s holds %(count)d files; a zip may hold from 1 to %(most)d.")
            % {"name": name, "count": len(members), "most": MOST_IN_A_ZIP}
        )
    # zipfile never unpacks more than a member declares.
    if sum(member.file_size for member in members) > shutil.disk_usage(settings.DATA_DIR).free / 2:
        raise NoRoom(_("Unpacked, %(name)s would take more than half of the server’s free disk.") % {"name": name})
    return archive, members


def member_name(member: zipfile.ZipInfo) -> str:
    # macOS and Info-ZIP write UTF-8 without setting the flag that says so.
    if not member.flag_bits & UTF8_FLAG:
        with suppress(UnicodeError):
            return member.filename.encode("cp437").decode()
    return member.filename


def add_mask(mural: Mural, mask: Image, user: User | None) -> Revision:
    """Add to what is already painted, and keep the result as a revision."""
    mask_set = MaskSet.main(mural)
    # Decoded first, so that the database is not locked meanwhile.
    mask_set.apply([Change(UNCLASSIFIED, True, list(mask_tiles(mask)))], user)
    return mask_set.freeze(user)
