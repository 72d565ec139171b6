"""A backup is a folder:

database.jsonl.gz  every row, at one moment
files/             the data folder, without what is passing
manifest.json      the SHA-256 of each. It is written last, so a backup without one never finished
"""

import gzip
import hashlib
import json
import os
import stat
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from django.conf import settings
from django.utils import timezone
from tqdm import tqdm

from muralsite import __version__
from muralsite.durable import replacing
from muralsite.errors import Refusal
from muralsite.operations import rows
from muralsite.operations.stored import StoredFile, file_sha256, stored_files
from muralsite.preparation import prepare_site, reaching_database

FORMAT = 1
DATABASE, FILES, MANIFEST = "database.jsonl.gz", "files", "manifest.json"
PASSING_FOLDERS = {"tmp", "queue", "lost+found"}
ROUNDS = 3


class Copy(NamedTuple):
    size: int
    modified_ns: int
    sha256: str


def lasting_files(folder: Path) -> Iterator[str]:
    """Whatever is there, so that no new kind of file can be forgotten."""

    def unreadable(error: OSError) -> None:
        if not isinstance(error, FileNotFoundError):
            raise error

    for parent, folders, names in os.walk(folder, onerror=unreadable, followlinks=True):
        if Path(parent) == folder:
            folders[:] = set(folders) - PASSING_FOLDERS
            names = [name for name in names if ".sqlite3" not in name]
        for name in names:
            if name != "lock" and not name.endswith((".partial", ".lock")):
                yield Path(parent, name).relative_to(folder).as_posix()


def _copy(source: Path, target: Path) -> Copy:
    digest, size = hashlib.sha256(), 0
    with source.open("rb") as reading, replacing(target) as partial:
        status = os.fstat(reading.fileno())
        partial.touch(stat.S_IMODE(status.st_mode) | stat.S_IWUSR)
        with partial.open("wb") as writing:
            while chunk := reading.read(2**20):
                digest.update(chunk)
                size += writing.write(chunk)
        os.utime(partial, ns=(status.st_atime_ns, status.st_mtime_ns))
    return Copy(size, status.st_mtime_ns, digest.hexdigest())


class Backup:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        try:
            self.manifest: dict[str, Any] = json.loads((folder / MANIFEST).read_bytes())
            if self.manifest["format"] > FORMAT:
                raise Refusal(f"{folder} was made by Muralsite {self.manifest['software']}. Upgrade to read it.")
            self.copies = {name: Copy(**facts) for name, facts in self.manifest["files"].items()}
            self.migrations = [(app, name) for app, name in self.manifest["migrations"]]
            self.database = StoredFile(folder / DATABASE, "the database", self.manifest["database_sha256"])
        except FileNotFoundError:
            raise Refusal(f"{folder} is not a backup, or it never finished: it has no {MANIFEST}.") from None
        except (ValueError, KeyError, TypeError, AttributeError) as error:
            raise Refusal(f"{folder / MANIFEST} is damaged.") from error
        if any(Path(name).is_absolute() or ".." in Path(name).parts for name in self.copies):
            raise Refusal(f"{folder / MANIFEST} names a file outside the data folder.")

    def faults(self) -> list[str]:
        names = tqdm(self.copies, unit="file", disable=None, leave=False)
        return list(filter(None, [self.database.fault(), *(self.file(name).fault() for name in names)]))

    def file(self, name: str) -> StoredFile:
        return StoredFile(self.folder / FILES / name, "in the backup", self.copies[name].sha256)

    def restore(self) -> list[str]:
        """Overwrites nothing. The rows go in last and at once, so an attempt that fails can simply be repeated.

        Returns the faults of the files that it left out: one spoiled file must not cost the whole site.
        """
        home, faults = settings.DATA_DIR, []
        rows.tables(self.migrations)
        if fault := self.database.fault():
            raise Refusal(fault)
        with reaching_database():
            if rows.holds_rows():
                raise Refusal(
                    "The database already holds a site, and nothing was changed. "
                    "Set MURALSITE_DATA_DIR to a new folder, and DATABASE_URL, if you use it, to a new database."
                )
        present = set(lasting_files(home))
        for name in present:
            if name not in self.copies or file_sha256(home / name) != self.copies[name].sha256:
                raise Refusal(
                    f"{home} holds {name}, which is not as in the backup, and nothing was changed. "
                    "Set MURALSITE_DATA_DIR to a new folder."
                )
        for name in tqdm(self.copies.keys() - present, unit="file", disable=None, leave=False):
            if fault := self.file(name).fault():
                faults.append(fault)
            else:
                _copy(self.file(name).path, home / name)
        with reaching_database(), gzip.open(self.database.path, "rt") as lines:
            rows.make_tables(self.migrations)
            rows.load(self.migrations, lines)
        prepare_site()
        return faults


class Taking:
    """Files are written before the rows that name them, and removed after. So each file that the rows of one moment
    name is there at that moment, and is caught by a pass just before it or just after it."""

    def __init__(self, folder: Path, earlier: Backup | None = None) -> None:
        self.folder, self.earlier = folder, earlier
        self.copies: dict[str, Copy] = {}

    def take(self) -> list[str]:
        """Returns what was already wrong with the site's files. The backup holds them as they are."""
        self._prepare()
        # The long pass. Those around the snapshot then only catch up.
        self._pass()
        for _round in range(ROUNDS):
            kept = self._pass()
            with rows.snapshot():
                made_at, migrations = timezone.now(), rows.applied_migrations()
                with replacing(self.folder / DATABASE) as partial, gzip.open(partial, "wt", compresslevel=1) as file:
                    count = rows.dump(migrations, file)
                # Today's models cannot read a site that has yet to be upgraded.
                named = stored_files() if rows.is_current() else []
            kept |= self._pass()
            places = {file: file.path.relative_to(settings.DATA_DIR).as_posix() for file in named}
            # A file may also come and go between the two passes.
            if all(name in kept and self.copies[name].size >= file.size for file, name in places.items()):
                break
        for name in self.copies.keys() - kept:
            (self.folder / FILES / name).unlink()
            del self.copies[name]
        manifest = {
            "format": FORMAT,
            "software": __version__,
            "made_at": made_at.isoformat(timespec="seconds"),
            "migrations": migrations,
            "rows": count,
            "database_sha256": file_sha256(self.folder / DATABASE),
            "files": {name: copy._asdict() for name, copy in sorted(self.copies.items())},
        }
        with replacing(self.folder / MANIFEST) as partial:
            partial.write_text(json.dumps(manifest, indent=1))
        return [
            file.said("has changed since it was stored" if name in self.copies else "is missing")
            for file, name in places.items()
            if name not in self.copies or file.sha256 not in ("", self.copies[name].sha256)
        ]

    def _prepare(self) -> None:
        if self.folder.resolve().is_relative_to(settings.DATA_DIR):
            raise Refusal(f"Put the backup outside the data folder, {settings.DATA_DIR}.")
        if self.folder.exists() and any(self.folder.iterdir()):
            raise Refusal(f"{self.folder} is not empty. Give each backup a new folder.")
        self.folder.mkdir(parents=True, exist_ok=True)
        # It holds the secret key, sessions and every private photograph.
        self.folder.chmod(0o700)

    def _pass(self) -> set[str]:
        """Copy what is new or changed. Returns the names of all that were there."""
        seen = set()
        for name in tqdm(list(lasting_files(settings.DATA_DIR)), unit="file", disable=None, leave=False):
            with suppress(FileNotFoundError):
                self._keep(name)
            if name in self.copies:
                seen.add(name)
        return seen

    def _keep(self, name: str) -> None:
        source, target = settings.DATA_DIR / name, self.folder / FILES / name
        status = source.stat()
        now = (status.st_size, status.st_mtime_ns)
        if name in self.copies and self.copies[name][:2] == now:
            return
        if self.earlier and name not in self.copies and (old := self.earlier.copies.get(name)) and old[:2] == now:
            target.parent.mkdir(parents=True, exist_ok=True)
            # A copy that has spoiled, or that lies on another disk, is made afresh.
            with suppress(OSError):
                if not (earlier := self.earlier.file(name)).fault():
                    target.hardlink_to(earlier.path)
                    self.copies[name] = old
                    return
        self.copies[name] = _copy(source, target)
