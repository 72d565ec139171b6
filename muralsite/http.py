"""Responses and headers that several apps need."""

import asyncio
from collections.abc import AsyncIterator, Generator
from typing import IO

from asgiref.sync import sync_to_async
from django.db import connection
from django.http import HttpResponse, StreamingHttpResponse
from django.utils.http import content_disposition_header


def attachment(file: IO[bytes], name: str) -> StreamingHttpResponse:
    """Under ASGI, Django's FileResponse would read the whole file into memory."""

    async def chunks() -> AsyncIterator[bytes]:
        with file:
            while chunk := await asyncio.to_thread(file.read, 2**20):
                yield chunk

    headers = {"Content-Length": str(file.seek(0, 2)), "Content-Disposition": disposition(name)}
    file.seek(0)
    return StreamingHttpResponse(chunks(), content_type="application/octet-stream", headers=headers)


def streamed(parts: Generator[bytes, None, None], name: str) -> StreamingHttpResponse:
    """A download that is sent as it is made. `parts` runs on the request's thread, so it may use the database."""

    @sync_to_async
    def finish() -> None:
        parts.close()
        connection.close()

    async def chunks() -> AsyncIterator[bytes]:
        try:
            while (chunk := await sync_to_async(lambda: next(parts, None))()) is not None:
                yield chunk
        finally:
            await finish()

    headers = {"Content-Disposition": disposition(name)}
    return StreamingHttpResponse(chunks(), content_type="application/octet-stream", headers=headers)


def disposition(name: str) -> str:
    return (
        content_disposition_header(True, "".join(c if c.isprintable() and c not in "/\\" else "_" for c in name)) or ""
    )


def private_image(data: bytes, content_type: str = "image/jpeg") -> HttpResponse:
    """For pixels that never change at their URL. No shared cache may keep them."""
    return HttpResponse(data, content_type=content_type, headers={"Cache-Control": "private, max-age=3600"})
