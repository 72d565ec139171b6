"""The content security policy. It wraps the whole application, so that no short way or static file lacks it."""

import secrets
from collections.abc import Awaitable, Callable
from typing import Any

_CLOSED = "default-src 'none'; base-uri 'none'; frame-ancestors 'none'"
# The one rule that OpenSeadragon writes into a page.
_VIEWER_STYLE = "'sha256-9xTiqzfwFaL2SGb1rmr8gysEwVVjIvqWAgmZgqFqpEE='"
PAGES = (
    f"{_CLOSED}; script-src 'self'; connect-src 'self'; form-action 'self'; font-src 'self'; "
    f"img-src 'self' data: blob:; style-src 'self' {_VIEWER_STYLE} 'nonce-%s'"
)
# For a report that is one file, and so holds its styles and pictures. It can run nothing and reach nowhere.
REPORTS = {"Content-Security-Policy": f"{_CLOSED}; form-action 'none'; img-src data:; style-src 'unsafe-inline'"}


def with_policy(site: Callable[..., Awaitable[None]]) -> Callable[..., Awaitable[None]]:
    """A template that must write a style gives it `nonce="{{ request.scope.style_nonce }}"`."""

    async def application(scope: Any, receive: Any, send: Any) -> None:
        nonce = secrets.token_hex(16)

        async def sending(message: Any) -> None:
            if message["type"] == "http.response.start":
                headers = list(message["headers"])
                if not any(name.lower() == b"content-security-policy" for name, _value in headers):
                    message["headers"] = [*headers, (b"content-security-policy", (PAGES % nonce).encode())]
            await send(message)

        await site({**scope, "style_nonce": nonce}, receive, sending)

    return application
