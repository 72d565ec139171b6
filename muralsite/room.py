"""Whether the site takes a file of some size. docs/photographs.md lists the limits."""

import shutil

from django.conf import settings
from django.utils.translation import gettext as _

from muralsite.errors import NoRoom, Refusal

MOST_BYTES = 100 * 10**9
# Left free, so that the database can still take strokes and votes.
SPARE_BYTES = 256 * 2**20


def check_bytes(name: str, size: int) -> None:
    if size > MOST_BYTES:
        sizes = {"name": name, "size": f"{size / 1e9:,.1f}", "most": MOST_BYTES // 10**9}
        raise Refusal(_("%(name)s is %(size)s GB; the limit is %(most)d GB.") % sizes)


def check_room(name: str, size: int) -> None:
    if size + SPARE_BYTES > shutil.disk_usage(settings.DATA_DIR).free:
        raise NoRoom(_("The server’s disk is too full for %(name)s. Ask its administrator for room.") % {"name": name})
