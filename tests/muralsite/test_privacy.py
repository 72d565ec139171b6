import pytest
from django.core.management import call_command
from django.urls import get_resolver

from muralsite.jobs.models import Job
from tests.support.pages import routes
from tests.support.pictures import crack
from tests.support.work import paint, restore, work

MEMBERS_READ = [
    "/collections/{collection}/",
    "/murals/{mural}/",
    "/murals/{mural}/mask/",
    "/api/collections/{collection}/",
    "/api/murals/{mural}/",
    "/api/murals/{mural}/original/",
    "/api/murals/{mural}/tiles/0/0/0/",
    "/api/murals/{mural}/mask/",
    "/api/murals/{mural}/mask/revisions/1/image/",
    "/api/restorations/{restoration}/",
    "/api/restorations/{restoration}/tiles/0/0/0/",
    "/api/restorations/{restoration}/download/",
    "/api/jobs/{job}/",
    "/restorations/{restoration}/",
    "/api/catalogue/{mural}/",
    *(f"/api/collections/{{collection}}/{route}/" for route in ("dashboard", "catalogue/csv", "bag")),
    *(
        f"/api/restorations/{{restoration}}/{route}/"
        for route in ("parts", "provenance", "export/web", "outline/tiles/0/0/0", "neutral/tiles/0/0/0")
    ),
]
CURATORS_CHANGE = [
    "patch /api/collections/{collection}/",
    "delete /api/collections/{collection}/",
    "post /api/collections/{collection}/upload/",
    "put /api/collections/{collection}/publication/",
    "delete /api/collections/{collection}/publication/",
    "patch /api/murals/{mural}/",
    "delete /api/murals/{mural}/",
    "delete /api/restorations/{restoration}/",
    "post /api/exhibits/",
    "patch /api/catalogue/{mural}/",
    "post /api/restorations/{restoration}/composite/",
    "post /api/collections/{collection}/restore-approved/",
    *(
        f"post /api/collections/{{collection}}/catalogue/{verb}/"
        for verb in ("edit", "publish", "unpublish", "delete", "csv")
    ),
]
# Routes that need no account. Each is guarded by a secret in its URL, or shows only what is published.
OPEN = ("sign-", "join/", "translations.js", "api/schema/", "gallery/", "iiif/", "^api/public/", "rate/", "^api/raters")


@pytest.fixture
def ids(curator, collection, mural):
    """Published, to show that publishing opens none of these."""
    paint(curator, mural, crack())
    restoration = restore(curator, mural)
    assert curator.put(f"/api/collections/{collection.pk}/publication/").status_code == 200
    work()
    return {"collection": collection.pk, "mural": mural.pk, "restoration": restoration["id"], "job": mural.job_id}


def test_only_members_read(ids, annotator, outsider, visitor):
    for route in MEMBERS_READ:
        statuses = [client.get(route.format(**ids)).status_code for client in (annotator, outsider, visitor)]
        assert statuses == [200, 404, 401 if route.startswith("/api/") else 302], route


def test_lists_show_an_outsider_nothing(ids, annotator, outsider):
    for name in ("murals", "restorations", "jobs", "exhibits", "members", "catalogue"):
        url = f"/api/{name}/?collection={ids['collection']}"
        assert annotator.get(url).data["count"] and not outsider.get(url).data["count"], name


def test_only_curators_change(ids, annotator, outsider, visitor):
    for route in CURATORS_CHANGE:
        method, url = route.format(**ids).split()
        answers = [getattr(client, method)(url, ids) for client in (annotator, outsider, visitor)]
        assert [answer.status_code for answer in answers] == [403, 404, 401], route
    assert annotator.post("/api/collections/", {"name": "Mine"}).status_code == 403


def test_an_outsider_cannot_paint_restore_or_cancel(ids, mural, outsider):
    assert paint(outsider, mural, crack()).status_code == 404
    assert outsider.post("/api/restorations/", ids).status_code == 404
    assert outsider.post(f"/api/restorations/{ids['restoration']}/derivatives/", {"kind": "check"}).status_code == 404
    assert outsider.post(f"/api/jobs/{ids['job']}/cancel/").status_code == 404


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


def test_no_route_is_open_by_accident():
    def guarded(view):
        if hasattr(view, "cls"):
            permissions = view.initkwargs.get("permission_classes", view.cls.permission_classes)
            return "IsAuthenticated" in [permission.__name__ for permission in permissions]
        return getattr(view, "login_required", True)

    opened = [route for route, view in routes(get_resolver()) if not guarded(view)]
    assert [route for route in opened if not route.startswith(OPEN)] == ["", "api/"]


def test_the_schema_is_valid_and_the_migrations_are_current(db, tmp_path):
    call_command("spectacular", "--validate", "--fail-on-warn", "--file", tmp_path / "schema.yaml")
    call_command("makemigrations", "--check", "--dry-run")
    assert "/api/restorations/" in (tmp_path / "schema.yaml").read_text()
