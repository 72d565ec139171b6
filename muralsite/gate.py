"""What every request passes first, the short ways and sockets too: limits on its rate and on its body."""

import json
import math
import re
import time
from collections import OrderedDict
from collections.abc import Awaitable, Callable
from typing import Any, NamedTuple

from channels.db import database_sync_to_async
from django.conf import settings
from django.db import InterfaceError, OperationalError
from django.utils.translation import gettext as _

from muralsite.accounts.authentication import sender_of
from muralsite.addresses import network_of
from muralsite.errors import NoRoom, Refusal
from muralsite.outages import DATABASE_AWAY
from muralsite.room import check_bytes, check_room

Application = Callable[[Any, Any, Any], Awaitable[None]]


class Rate(NamedTuple):
    # Matched against "METHOD /path".
    requests: re.Pattern[str]
    at_once: int
    a_second: float


# For one address, which a lecture hall may share. The first that matches applies. docs/security.md lists them.
RATES = (
    Rate(re.compile("POST /api/raters/$"), 1000, 2),
    Rate(re.compile(r"\w+ (/api/public/.*/export/|/iiif/image/[^/]+/[^/]+/(?!\d{0,3},\d{0,3}/))"), 500, 5),
    Rate(re.compile(""), 20_000, 2000),
)
MOST_CLIENTS = 50_000
# Django stores a whole body before it asks who sent it. Nothing that needs no account comes near this.
STRANGERS_BYTES = 64 * 2**10


def headers_of(scope: Any) -> dict[str, str]:
    found: dict[str, list[str]] = {}
    for name, value in scope["headers"]:
        found.setdefault(name.decode("latin-1"), []).append(value.decode("latin-1"))
    return {name: ("; " if name == "cookie" else ",").join(values) for name, values in found.items()}


class Gate:
    def __init__(self, site: Application, clock: Callable[[], float] = time.monotonic) -> None:
        self.site, self.clock = site, clock
        # When each client's allowance is whole again. In memory only, so that no address is ever stored.
        self.whole_at: OrderedDict[tuple[int, str], float] = OrderedDict()

    async def __call__(self, scope: Any, receive: Any, send: Any) -> None:
        address = scope["client"][0] if scope.get("client") else ""
        if wait := self.wait(address, f"{scope.get('method', 'GET')} {scope['path']}"):
            if scope["type"] == "websocket":
                return await send({"type": "websocket.close"})
            problem = _("Too many requests have come from your address. Try again in %d s.") % wait
            return await _refuse(send, 429, problem, (b"retry-after", b"%d" % wait))
        headers = headers_of(scope)
        # The server holds a body to its stated length. One that states none could be of any.
        size = int(headers.get("content-length") or 0)
        unbounded = "transfer-encoding" in headers or size > STRANGERS_BYTES
        try:
            stranger = scope["type"] == "http" and unbounded and not await database_sync_to_async(sender_of)(headers)
        except (OperationalError, InterfaceError):
            return await _refuse(send, 503, str(DATABASE_AWAY))
        if stranger:
            receive = _Rationed(receive)
            await self.site(scope, receive, send)
            if receive.left < 0:
                problem = _("Sign in to send more than %d KB.") % (STRANGERS_BYTES // 2**10)
                await _refuse(send, 401, problem, (b"www-authenticate", b"Token"))
        elif size > (settings.DATA_UPLOAD_MAX_MEMORY_SIZE or 0) and (refusal := _too_large(size)):
            await _refuse(send, 507 if isinstance(refusal, NoRoom) else 413, str(refusal))
        else:
            await self.site(scope, receive, send)

    def wait(self, address: str, request: str) -> int:
        """Count the request and return 0, or else the seconds until there is room for it."""
        kind, rate = next((kind, rate) for kind, rate in enumerate(RATES) if rate.requests.match(request))
        client, now = (kind, network_of(address)), self.clock()
        whole_at = max(self.whole_at.pop(client, now), now)
        excess = whole_at - now - (rate.at_once - 1) / rate.a_second
        self.whole_at[client] = whole_at if excess > 0 else whole_at + 1 / rate.a_second
        if len(self.whole_at) > MOST_CLIENTS:
            self.whole_at.popitem(last=False)
        return max(0, math.ceil(excess))


def _too_large(size: int) -> Refusal | None:
    try:
        check_bytes(_("This upload"), size)
        # Django stores the body and then the form's file, before the site makes its own copy.
        check_room(_("this upload"), 3 * size)
    except Refusal as refusal:
        return refusal
    return None


class _Rationed:
    """Past a stranger's share, the site is told that the client has left, and so drops what it has read."""

    def __init__(self, receive: Any) -> None:
        self.receive, self.left = receive, STRANGERS_BYTES

    async def __call__(self) -> Any:
        message = await self.receive()
        self.left -= len(message.get("body", b""))
        return message if self.left >= 0 else {"type": "http.disconnect"}


async def _refuse(send: Any, status: int, problem: str, *extra: tuple[bytes, bytes]) -> None:
    body = json.dumps({"detail": problem}).encode()
    headers = [(b"content-type", b"application/json"), (b"content-length", b"%d" % len(body)), *extra]
    await send({"type": "http.response.start", "status": status, "headers": headers})
    await send({"type": "http.response.body", "body": body})
