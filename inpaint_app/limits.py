"""Bounds on a restoration's settings, shared by the API and the command."""

from django.utils.translation import gettext as _

from inpaint_app.engine.methods.registry import Method
from muralsite.errors import Refusal

MOST_MARGIN = 64
MOST_SEED = 2**31 - 1
# Asked for at once, with a seed each.
MOST_FILLS = 8


def seeds_for(method: Method, first: int, count: int) -> list[int]:
    if count > 1 and not method.seeded:
        raise Refusal(_("%(method)s gives the same fill for every seed, so ask for one.") % {"method": method.label})
    return [(first + place) % (MOST_SEED + 1) for place in range(count)]
