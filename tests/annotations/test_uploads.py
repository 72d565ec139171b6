"""Files that arrive in parts."""

import hashlib
import io
import shutil
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from types import SimpleNamespace

import numpy as np
import pytest
from django.db import connection
from django.utils import timezone

from annotations.ingest import add_upload
from annotations.models import Upload
from annotations.models.uploads import OutOfStep
from muralsite.jobs.sweeping import tidying
from muralsite.room import SPARE_BYTES
from tests.support.formats import zipped
from tests.support.pictures import png, wall
from tests.support.served import cookie_of, served
from tests.support.work import work

DATA = png(wall(40, 30))


def announce(client, collection, name="wall.png", size=None, **facts):
    facts |= {"collection": collection.pk, "name": name, "size": size or len(DATA)}
    return client.post("/api/uploads/", facts)


def put(client, upload, offset, part):
    return client.put(f"/api/uploads/{upload['id']}/parts/{offset}/", part, content_type="application/octet-stream")


def outcome(client, upload):
    work()
    return client.get(f"/api/uploads/{upload['id']}/").data


def test_parts_that_are_repeated_or_out_of_order_still_make_the_file(curator, collection):
    rng, sha256 = np.random.default_rng(0), hashlib.sha256(DATA).hexdigest()
    upload = announce(curator, collection, sha256=sha256).data
    while not upload["job"]:
        offset = int(rng.choice([upload["received"], rng.integers(len(DATA))]))
        answer = put(curator, upload, offset, DATA[offset : offset + rng.integers(1, 600)])
        assert answer.status_code == (200 if offset == upload["received"] else 409)
        upload = answer.data
    [mural] = outcome(curator, upload)["added"]
    assert (mural["sha256"], mural["ready"]) == (sha256, True)
    assert put(curator, upload, 0, DATA).status_code == 409 and not Upload.objects.get().path.exists()


def test_of_one_part_sent_several_times_at_once_only_one_counts(curator, collection):
    pk = announce(curator, collection, size=1000).data["id"]

    def send(byte):
        try:
            Upload.objects.get(pk=pk).append(0, bytes([byte]) * 1000)
            return [byte]
        except OutOfStep:
            return []
        finally:
            connection.close()

    with ThreadPoolExecutor(6) as pool:
        [[winner]] = filter(None, pool.map(send, range(6)))
    assert Upload.objects.get().path.read_bytes() == bytes([winner]) * 1000 and collection.jobs.count() == 1


def test_only_the_same_fingerprint_resumes(curator, collection):
    put(curator, announce(curator, collection, fingerprint="a").data, 0, DATA[:100])
    put(curator, announce(curator, collection).data, 0, DATA[:100])
    answers = [announce(curator, collection, fingerprint=each) for each in ("a", "b", "")]
    assert [(answer.status_code, answer.data["received"]) for answer in answers] == [(200, 100), (201, 0), (201, 0)]


def test_bytes_left_by_a_crash_are_overwritten_and_lost_ones_asked_for_again(curator, collection):
    upload = announce(curator, collection).data
    put(curator, upload, 0, DATA[:100])
    (path := Upload.objects.get().path).unlink()
    assert put(curator, upload, 100, DATA[100:]).data["received"] == 0
    put(curator, upload, 0, DATA[:100])
    path.write_bytes(DATA[:100] + bytes(50))
    put(curator, upload, 100, DATA[100:])
    assert outcome(curator, upload)["added"][0]["sha256"] == hashlib.sha256(DATA).hexdigest()


def test_what_cannot_be_taken_is_refused_as_early_as_it_can_be_known(curator, collection):
    assert "a.psd is not an image" in announce(curator, collection, "a.psd").data["detail"]
    assert "the limit is 100 GB" in announce(curator, collection, size=10**11 + 1).data["detail"]
    upload = announce(curator, collection, sha256="0" * 64).data
    assert "runs past" in put(curator, upload, 0, DATA + b"x").data["detail"]
    put(curator, upload, 0, DATA)
    assert "wall.png does not have the SHA-256" in outcome(curator, upload)["refused"][0]
    assert not collection.murals.exists()


def test_a_zip_whose_worker_died_reports_each_file_once(curator, collection):
    first = {"a.png": DATA}
    data = zipped(first | {"bad.jpg": b"no", "copy.png": DATA, "b.png": png(wall(40, 30, 1))})
    put(curator, upload := announce(curator, collection, "walls.zip", len(data)).data, 0, data)
    add_upload(collection, io.BytesIO(zipped(first)), "walls.zip", curator.user)
    result = outcome(curator, upload)
    assert [mural["title"] for mural in result["added"]] == ["a", "b"]
    assert [text.split(".")[0] for text in result["refused"]] == ["bad", "copy"]


def test_a_full_disk_is_refused_at_each_step_and_loses_nothing(curator, collection):
    def when_full(step):
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(shutil, "disk_usage", lambda path: SimpleNamespace(free=SPARE_BYTES))
            return step()

    answer = when_full(lambda: announce(curator, collection))
    assert answer.status_code == 507 and "too full for wall.png" in answer.data["detail"]
    put(curator, upload := announce(curator, collection).data, 0, DATA[:100])
    assert when_full(lambda: put(curator, upload, 100, DATA[100:])).status_code == 507
    put(curator, upload, 100, DATA[100:])
    job = when_full(lambda: outcome(curator, upload))["job"]
    assert job["state"] == "failed" and "too full" in job["error"]
    curator.post(f"/api/jobs/{job['id']}/retry/")
    assert outcome(curator, upload)["added"]


def test_abandoned_parts_are_removed_and_others_stay(curator, collection):
    work()
    old, orphan, discarded, fresh, waiting = (announce(curator, collection).data for _ in range(5))
    for upload in (old, orphan, discarded, fresh, waiting):
        put(curator, upload, 0, DATA if upload is waiting else DATA[:9])
    Upload.objects.filter(pk__in=[old["id"], waiting["id"]]).update(touched_at=timezone.now() - timedelta(days=8))
    Upload.objects.filter(pk=orphan["id"]).delete()
    assert curator.delete(f"/api/uploads/{discarded['id']}/").status_code == 204
    tidying.send(None)
    kept = {fresh["id"], waiting["id"]}
    assert {path.name for path in Upload.folder().iterdir()} == kept == {str(u.pk) for u in Upload.objects.all()}


def test_one_request_that_is_too_large_is_refused_before_its_body_is_read(curator, collection, monkeypatch):
    monkeypatch.setattr(shutil, "disk_usage", lambda path: SimpleNamespace(free=10**9))
    for size, status, cause in ((10**12, 413, "the limit is 100 GB"), (10**9, 507, "disk is too full")):
        headers = cookie_of(curator) | {"Content-Length": str(size)}
        answer = served("POST", f"/api/collections/{collection.pk}/upload/", headers=headers)
        assert answer.status_code == status and cause in answer.json()["detail"]


def test_a_zip_too_large_to_unpack_waits_for_room(curator, collection, monkeypatch):
    data = zipped({"a.png": DATA})
    put(curator, upload := announce(curator, collection, "walls.zip", len(data)).data, 0, data)
    with monkeypatch.context() as patch:
        patch.setattr(shutil, "disk_usage", lambda path: SimpleNamespace(free=len(DATA)))
        job = outcome(curator, upload)["job"]
    assert "half of the server’s free disk" in job["error"]
    curator.post(f"/api/jobs/{job['id']}/retry/")
    assert outcome(curator, upload)["added"]
