"""Setting a site up inside the test's own process."""

import asyncio
import io
import uuid

from rest_framework.test import APIClient

from annotations.ingest import add_photograph
from muralsite.celery import app
from muralsite.jobs.models import Job, State
from tests.support.pictures import png, runs_of, wall


def client_for(user):
    client = APIClient()
    if user:
        client.force_login(user)
    return client


def work():
    """Run every queued job here, through the task that a worker would call."""
    app.loader.import_default_modules()
    while job := Job.objects.filter(state=State.QUEUED).order_by("created_at").first():
        app.tasks[job.kind].run(str(job.pk))


def add_mural(collection, pixels=None, name="wall.png"):
    mural = add_photograph(collection, io.BytesIO(png(wall() if pixels is None else pixels)), name, None)
    work()
    mural.refresh_from_db()
    return mural


def paint(client, mural, mask, layer="damage", value=True, edit_id=None):
    edit = {"id": edit_id or uuid.uuid4(), "changes": [{"layer": layer, "value": value, "runs": runs_of(mask)}]}
    return client.post(f"/api/murals/{mural.pk}/mask/edits/", edit)


def restore(client, mural, method="telea", **settings):
    response = client.post("/api/restorations/", {"mural": mural.pk, "method": method, **settings})
    assert response.status_code == 201, response.data
    work()
    return client.get(f"/api/restorations/{response.data['id']}/").data


def body(response):
    assert response.status_code == 200
    if not response.streaming:
        return response.content

    async def gather():
        return b"".join([chunk async for chunk in response.streaming_content])

    return asyncio.run(gather())
