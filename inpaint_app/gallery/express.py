"""Tiles take the volunteers' short way through the server: the ordinary one costs nearly as much as cutting a tile."""

import asyncio
import re
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Any

from django.contrib.auth.middleware import AuthenticationMiddleware
from django.contrib.sessions.middleware import SessionMiddleware
from django.core.exceptions import RequestAborted

from inpaint_app.review.express import Express

# Each of these views decides for itself who may see it. Large IIIF pictures stay out, or they would hold the threads.
TILES = re.compile(r"/api/(murals|restorations|public/exhibits)/.+/tiles/|/iiif/image/[^/]+/[^/]+/\d{0,3},\d{0,3}/")


class TileExpress(Express):
    """On threads of its own, so that no vote waits for a tile."""

    def __init__(self, site: Callable[..., Awaitable[None]]) -> None:
        super().__init__(site)
        self.respond = SessionMiddleware(AuthenticationMiddleware(self.respond))

    async def __call__(self, scope: Any, receive: Any, send: Any) -> None:
        if scope["method"] != "GET" or not TILES.match(scope["path"]):
            return await self.site(scope, receive, send)
        with suppress(RequestAborted), await self.read_body(receive) as body:
            await self.send_response(await asyncio.wrap_future(self.threads.submit(self._answer, scope, body)), send)
