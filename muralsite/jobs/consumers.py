"""Live progress. It is read from the job rows, so it needs no channel layer and a reconnect misses nothing."""

import asyncio
import json
import logging
import time
import uuid
from contextlib import suppress
from typing import Any

from channels.db import database_sync_to_async
from channels.generic.websocket import AsyncWebsocketConsumer
from django.conf import settings
from django.db import DatabaseError

from muralsite.accounts.authentication import sender_of, token_in
from muralsite.accounts.models import User, teams_of
from muralsite.gate import headers_of
from muralsite.jobs.api import JobSerializer
from muralsite.jobs.models import ACTIVE, Job

logger = logging.getLogger(__name__)

POLL_SECONDS = 0.15
MOST_WATCHED = 500
# How long a quiet socket can outlive its token or session.
RECHECK_SECONDS = 5


class JobConsumer(AsyncWebsocketConsumer):
    """Takes `{"watch": [ids]}`, and sends each of those jobs now and whenever it changes, until it ends."""

    open_sockets: set["JobConsumer"] = set()
    poller: asyncio.Task[None] | None = None

    async def connect(self) -> None:
        # For each watched job, what was last sent.
        self.sent: dict[str, dict[str, Any] | None] = {}
        self.headers = headers_of(self.scope)
        # A browser sends our cookie with any site's socket, so the page must be our own.
        trusted = token_in(self.headers) or _is_ours(self.headers.get("origin"), self.headers.get("host"))
        if not trusted or not await database_sync_to_async(self.identify)():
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

    def identify(self) -> User | None:
        self.user, self.checked_at = sender_of(self.headers), time.monotonic()
        return self.user

    @property
    def due(self) -> bool:
        return time.monotonic() - self.checked_at >= RECHECK_SECONDS

    @classmethod
    async def poll(cls) -> None:
        """One query for all of this process's sockets."""
        while cls.open_sockets:
            if watched := {socket: dict(socket.sent) for socket in cls.open_sockets if socket.sent or socket.due}:
                try:
                    for socket, job_id, job in await database_sync_to_async(_news)(watched):
                        await socket._deliver(job_id, job)
                    for socket in (each for each in watched if not each.user):
                        cls.open_sockets.discard(socket)
                        with suppress(RuntimeError, OSError):
                            await socket.close(1008, "Signed out.")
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


def _is_ours(origin: str | None, host: str | None) -> bool:
    # Where the site is served over TLS, anyone on the way could forge a page at its plain address.
    plain = [] if f"https://{host}" in settings.CSRF_TRUSTED_ORIGINS else [f"http://{host}"]
    return origin in [*settings.CSRF_TRUSTED_ORIGINS, f"https://{host}", *plain]


def _news(watched: dict[JobConsumer, dict[str, Any]]) -> list[tuple[JobConsumer, str, dict[str, Any] | None]]:
    jobs = list(Job.objects.filter(pk__in={job_id for sent in watched.values() for job_id in sent}))
    now = {row["id"]: dict(row) for row in JobSerializer(jobs, many=True).data}
    news = []
    for socket, sent in watched.items():
        changed = [each for each in sent if each not in now or now[each] != sent[each]]
        # Checked at every message, so that a revoked token or a removed member hears no more.
        if (changed or socket.due) and (user := socket.identify()):
            mine = Job.objects.filter(pk__in=changed, team__in=teams_of(user)).values_list("pk", flat=True)
            allowed = set(map(str, mine))
            news += [(socket, each, now.get(each) if each in allowed else None) for each in changed]
    return news
