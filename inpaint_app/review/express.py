"""A short way through the server for the volunteers' API, which a lecture hall calls all at once.

Under ASGI, Django gives each request a new thread and database connection, and changes threads twice for each
middleware. That costs several times what a vote does. These views use no session, so they run on a few standing
threads with only the middleware that they need. They answer the same by the ordinary way, only slower.
"""

import asyncio
from collections.abc import Awaitable, Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import IO, Any

from django.core.exceptions import RequestAborted
from django.core.handlers.asgi import ASGIHandler
from django.core.handlers.exception import convert_exception_to_response
from django.db import connection
from django.http import HttpRequest, HttpResponseBase
from django.middleware.common import CommonMiddleware
from django.middleware.locale import LocaleMiddleware
from django.middleware.security import SecurityMiddleware
from django.urls import resolve

PREFIX = "/api/raters/"
THREADS = 4


def _view(request: HttpRequest) -> HttpResponseBase:
    view, args, kwargs = resolve(request.path_info)
    response = view(request, *args, **kwargs)
    return response.render() if hasattr(response, "render") else response


class Express(ASGIHandler):
    """Wraps the site's application, and passes every other request on to it."""

    # A picture goes out in one piece.
    chunk_size = 2**23

    def __init__(self, site: Callable[..., Awaitable[None]]) -> None:
        self.site, self.threads = site, ThreadPoolExecutor(THREADS)
        self.respond: Any = convert_exception_to_response(_view)
        for middleware in (CommonMiddleware, LocaleMiddleware, SecurityMiddleware):
            self.respond = convert_exception_to_response(middleware(self.respond))

    async def __call__(self, scope: Any, receive: Any, send: Any) -> None:
        if not scope["path"].startswith(PREFIX):
            return await self.site(scope, receive, send)
        with suppress(RequestAborted), await self.read_body(receive) as body:
            response = await asyncio.wrap_future(self.threads.submit(self._answer, scope, body))
            await self.send_response(response, send)

    def _answer(self, scope: Any, body: IO[bytes]) -> HttpResponseBase:
        request, refusal = self.create_request(scope, body)
        response = refusal or self.respond(request)
        # PostgreSQL's goes back to its pool. SQLite has none, so each thread keeps its own while it works.
        if connection.vendor != "sqlite" or response.status_code >= 500:
            connection.close()
        return response
