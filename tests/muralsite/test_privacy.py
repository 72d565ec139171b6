import pytest
from django.core.management import call_command

from muralsite.jobs.models import Job
from tests.support.pictures import crack
from tests.support.work import paint


@pytest.fixture
def ids(curator, collection, mural):
    paint(curator, mural, crack())
    return {"collection": collection.pk, "mural": mural.pk}


def test_an_annotator_cancels_only_their_own_jobs_and_deleting_a_collection_cancels_all(ids, curator, annotator):
    own, others, left = (
        each.post("/api/restorations/", ids).data["job"]["id"] for each in (annotator, curator, curator)
    )
    assert [annotator.post(f"/api/jobs/{job}/cancel/").status_code for job in (own, others)] == [200, 403]
    curator.delete(f"/api/collections/{ids['collection']}/")
    assert Job.objects.get(pk=left).state == "cancelled"


@pytest.mark.parametrize("body", ['{"expertise": "\\ud800"}', "[" * 100_000], ids=["surrogate", "deep"])
def test_odd_json_is_refused(db, visitor, body):
    assert visitor.post("/api/raters/", body, content_type="application/json").status_code == 400


def test_the_schema_is_valid_and_the_migrations_are_current(db, tmp_path):
    call_command("spectacular", "--validate", "--fail-on-warn", "--file", tmp_path / "schema.yaml")
    call_command("makemigrations", "--check", "--dry-run")
    assert "/api/restorations/" in (tmp_path / "schema.yaml").read_text()


def test_options_and_a_crowded_form_are_refused_in_json(curator):
    crowded = curator.post("/api/collections/", "a=1&" * 2000, content_type="application/x-www-form-urlencoded")
    assert crowded.status_code == 400 and "too many fields" in crowded.json()["detail"]
    assert curator.options("/api/demo/").status_code == 405
