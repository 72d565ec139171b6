"""Opens the site that the environment names, and fails unless it says all that the release which wrote it said.

python -m tests.releases.reading expected.json
"""

import hashlib
import io
import json
import sys
from pathlib import Path

import django
import numpy as np
import tifffile
from PIL import Image


def assert_within(old, new, where):
    """Later versions may say more."""
    if isinstance(old, dict):
        # An upgrade may queue jobs.
        for key in old.keys() - {"count"}:
            assert key in new, f"{where} lost {key}"
            assert_within(old[key], new[key], f"{where} {key}")
    elif isinstance(old, list):
        if old and isinstance(old[0], dict) and "id" in old[0]:
            by_id = {each["id"]: each for each in new}
            new = [by_id[each["id"]] for each in old]
        assert len(old) == len(new), f"{where}: {old} became {new}"
        for before, after in zip(old, new, strict=True):
            assert_within(before, after, where)
    else:
        assert old == new, f"{where}: {old!r} became {new!r}"


def pixels(data):
    return tifffile.imread(io.BytesIO(data)) if data[:2] == b"II" else np.asarray(Image.open(io.BytesIO(data)))


def read(expected):
    from django.conf import settings
    from django.contrib.sessions.models import Session
    from django.core.management import call_command
    from django.test import Client
    from django.utils import timezone

    from inpaint_app.gallery.models import Derivative
    from inpaint_app.review.models import Vote
    from muralsite.accounts.models import Invitation, User
    from muralsite.celery import app
    from muralsite.jobs.models import Job
    from muralsite.preparation import prepare_site
    from tests.support.work import body

    settings.ALLOWED_HOSTS.append("testserver")
    prepare_site()
    # Or the test would depend on the day that it is run.
    tomorrow = timezone.now() + timezone.timedelta(days=1)
    Session.objects.update(expire_date=tomorrow)
    assert Invitation.objects.update(expires_at=tomorrow) == 1
    del expected["answers"]["/api/invitations/"]["results"][0]["expires_at"]

    api, browser = Client(headers={"Authorization": f"Token {expected['token']}"}), Client()
    browser.cookies[settings.SESSION_COOKIE_NAME] = expected["session"]
    for url, answer in expected["answers"].items():
        assert_within(answer, api.get(url).json(), url)
    for url, sha256 in expected["files"].items():
        assert hashlib.sha256(body(api.get(url))).hexdigest() == sha256, url
    for url, sha256 in expected["pixels"].items():
        assert hashlib.sha256(pixels(body(api.get(url))).tobytes()).hexdigest() == sha256, url
    for url in expected["pages"]:
        assert browser.get(url).status_code == 200, url
    assert User.objects.get(username="admin").check_password("ochre-and-lapis")

    # What was waiting, and what the upgrade queued. Not the scoring that follows, which would load torch.
    app.loader.import_default_modules()
    for job in list(Job.objects.filter(state="queued")):
        app.tasks[job.kind].run(str(job.pk))
    assert api.get(f"/api/restorations/{expected['waiting']}/").json()["ready"]
    assert {each.findings["passed"] for each in Derivative.objects.all()} == {True}
    # A numbered row must not be given a number that is taken.
    vote = Vote.objects.earliest("pk")
    vote.delete()
    vote.save()
    assert vote.pk == Vote.objects.count() + 1
    call_command("verify")


if __name__ == "__main__":
    django.setup()
    read(json.loads(Path(sys.argv[1]).read_text()))
