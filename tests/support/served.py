"""Requests to the whole ASGI application, as a server would make them, inside the test's own process."""

import asyncio
import json
from contextlib import asynccontextmanager

import httpx
from asgiref.testing import ApplicationCommunicator


def web(address="192.0.2.1", **options):
    from muralsite.asgi import application

    transport = httpx.ASGITransport(application, client=(address, 50000))
    return httpx.AsyncClient(transport=transport, base_url="http://localhost", **options)


def served(method, path, **options):
    async def request():
        async with web() as client:
            return await client.request(method, path, **options)

    return asyncio.run(request())


def cookie_of(client):
    return {"Cookie": f"muralsite_session={client.cookies['muralsite_session'].value}"}


class Socket(ApplicationCommunicator):
    async def watch(self, job):
        await self.send_input({"type": "websocket.receive", "text": json.dumps({"watch": [str(job)]})})
        return json.loads((await self.receive_output(30))["text"])


@asynccontextmanager
async def socket(path, **headers):
    """None if it is refused."""
    from muralsite.asgi import application

    sent = [(name.lower().encode(), value.encode()) for name, value in ({"Host": "localhost"} | headers).items()]
    scope = {"type": "websocket", "scheme": "ws", "path": path, "query_string": b"", "headers": sent}
    opened = Socket(application, scope | {"client": ("192.0.2.1", 50000)})
    await opened.send_input({"type": "websocket.connect"})
    accepted = (await opened.receive_output(30))["type"] == "websocket.accept"
    yield opened if accepted else None
    await opened.send_input({"type": "websocket.disconnect", "code": 1000})
    await opened.wait(30)
