"""Live progress. It is read from the job rows, so it needs no channel layer and a reconnect misses nothing."""

import asyncio
import json
import logging
import uuid
from contextlib import suppress
from typing import Any
from urllib.parse import urlsplit

from channels.db import database_sync_to_async
from channels.generic.websocket import AsyncWebsocketConsumer
from django.conf import settings
from django.db import DatabaseError

from muralsite.accounts.models import Token, User, teams_of
from muralsite.jobs.api import JobSerializer
from muralsite.jobs.models import ACTIVE, Job

logger = logging.getLogger(__name__)

POLL_SECONDS = 0.15
MOST_WATCHED = 500


class JobConsumer(AsyncWebsocketConsumer):
    """Takes `{"watch": [ids]}`, and sends each of those jobs now and whenever it changes, until it ends."""

    open_sockets: set["JobConsumer"] = set()
    poller: asyncio.Task[None] | None = None

    async def connect(self) -> None:
        # For each watched job, what was last sent.
        self.sent: dict[str, dict[str, Any] | None] = {}
        self.user = await database_sync_to_async(self._identify)()
        if not self.user:
            return await self.close()
        await self.accept()
        self.open_sockets.add(self)
        if not JobConsumer.poller or JobConsumer.poller.done():
            JobConsumer.poller = asyncio.create_task(self.poll())

    async def disconnect(self, code: int) -> None:
        self.open_sockets.discard(self)

    async def receive(self, text_data: str | None = None, bytes_data: bytes | None = None) -> None:
        try:
            ids = [str(uuid.UUID(each)) for each in json.loads(text_data or "")["watch"][:MOST_WATCHED]]
        except (ValueError, TypeError, KeyError, AttributeError, RecursionError):
            return await self.send(json.dumps({"detail": 'Send {"watch": [job ids]}.'}))
        self.sent = dict.fromkeys(ids)

    def _identify(self) -> User | None:
        headers = {name.decode(): value.decode("latin-1") for name, value in self.scope["headers"]}
        if headers.get("authorization", "").startswith("Token "):
            return Token.holder(headers["authorization"].removeprefix("Token "))
        # A browser sends our cookie with any site's socket, so the page must be our own.
        origin = headers.get("origin", "")
        ours = origin in settings.CSRF_TRUSTED_ORIGINS or urlsplit(origin).netloc == headers.get("host")
        return User.objects.filter(pk=self.scope["user"].pk, is_active=True).first() if ours else None

    @classmethod
    async def poll(cls) -> None:
        """One query for all of this process's sockets."""
        while cls.open_sockets:
            if watched := {socket: dict(socket.sent) for socket in cls.open_sockets if socket.sent}:
                try:
                    for socket, job_id, job in await database_sync_to_async(_news)(watched):
                        await socket._deliver(job_id, job)
                except DatabaseError as error:
                    logger.warning("Progress could not be read: %s", error)
            await asyncio.sleep(POLL_SECONDS)

    async def _deliver(self, job_id: str, job: dict[str, Any] | None) -> None:
        if job and job["state"] in ACTIVE:
            self.sent[job_id] = job
        else:
            self.sent.pop(job_id, None)
        # A socket that closed a moment ago must not end the poller for the others.
        with suppress(RuntimeError, OSError):
            await self.send(json.dumps(job or {"id": job_id, "detail": "No such job."}))


def _news(watched: dict[JobConsumer, dict[str, Any]]) -> list[tuple[JobConsumer, str, dict[str, Any] | None]]:
    jobs = list(Job.objects.filter(pk__in={job_id for sent in watched.values() for job_id in sent}))
    now = {row["id"]: dict(row) for row in JobSerializer(jobs, many=True).data}
    news = []
    for socket, sent in watched.items():
        if socket.user and (changed := [each for each in sent if each not in now or now[each] != sent[each]]):
            # Checked at every message, so that a removed member hears no more.
            mine = Job.objects.filter(pk__in=changed, team__in=teams_of(socket.user)).values_list("pk", flat=True)
            allowed = set(map(str, mine))
            news += [(socket, each, now.get(each) if each in allowed else None) for each in changed]
    return news
