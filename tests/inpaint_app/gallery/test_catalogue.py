import io
import unicodedata

import numpy as np
import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from inpaint_app.gallery.models import Derivative, Kind
from inpaint_app.gallery.rights import rights_uri
from muralsite.jobs.models import Job
from tests.support.gallery import losses, publish
from tests.support.pictures import crack, wall
from tests.support.work import add_mural, paint, restore, work


def entry(client, mural):
    return client.get(f"/api/catalogue/{mural.pk}/").data


def titles(client, **search):
    return [each["title"] for each in client.get("/api/catalogue/", search).data["results"]]


def take(curator, collection, data, **options):
    file = io.BytesIO(data.encode() if isinstance(data, str) else data)
    file.name = "catalogue.csv"
    return curator.post(f"/api/collections/{collection.pk}/catalogue/csv/", {"file": file, **options}, "multipart")


def approve(curator, mural, status="approved"):
    assert curator.post(f"/api/murals/{mural.pk}/mask/status/", {"status": status}).status_code == 200


@pytest.fixture
def other(collection):
    return add_mural(collection, wall(seed=1), "Église 北壁.png")


def test_words_and_fields_are_found_whatever_their_case_or_accents(curator, outsider, mural, other):
    fields = {"site": "Cave 285", "period": "High Tang", "rights": "CC BY-NC 4.0", "description": "Ψυχή and apsaras"}
    curator.patch(f"/api/catalogue/{mural.pk}/", fields | {"tags": "Flying figures; music, MUSIC"})
    assert entry(curator, mural)["tags"] == ["Flying figures", "music"]
    for search in ({"q": "APSARAS tang"}, {"q": "ψυχη"}, {"period": "tang"}, {"tags": "flying FIGURES"}):
        assert titles(curator, **search) == ["wall"], search
    for search in ({"site": "Cave 28"}, {"rights": "CC BY"}, {"tags": "flying"}, {"q": "%"}, {"place": "Tang"}):
        assert not titles(curator, **search), search
    assert titles(curator, q="EGLISE") == titles(curator, q="北") == ["Église 北壁"]
    curator.patch(f"/api/murals/{other.pk}/", {"title": "Apse"})
    assert titles(curator, q="apse") == ["Apse"] and not titles(curator, q="eglise")
    assert not titles(outsider)


def test_damage_is_counted_once_and_protected_paint_not_at_all(curator, collection, mural, other):
    first, second, third = losses()
    for layer, mask in (("damage", first | second), ("mould", second), ("protected", third)):
        paint(curator, mural, mask, layer)
    assert entry(curator, mural)["damaged"] == pytest.approx(4.8)
    assert titles(curator, damage="mould") == titles(curator, damaged_from=4, damaged_to=5) == ["wall"]
    assert not titles(curator, damage="crack") and not titles(curator, damaged_from=5)
    curator.patch(f"/api/classes/{collection.classes.get(key='protected').pk}/", {"treatment": "recorded"})
    assert titles(curator, damaged_from=7) == ["wall"]
    paint(curator, other, np.ones((150, 200), bool))
    assert titles(curator, order="damaged") == ["Église 北壁", "wall"]


def test_a_method_and_a_score_are_those_of_one_version(curator, mural, version):
    score = version["scores"][0]
    near = {"metric": score["metric"], "score_from": score["after"] - 0.01, "score_to": score["after"] + 0.01}
    assert titles(curator, method="telea", **near) == ["wall"]
    assert not titles(curator, method="auto", **near) and not titles(curator, **near | {"score_from": 1000})
    assert "Choose the score" in str(curator.get("/api/catalogue/?score_from=1").data)
    assert b"Choose the score" in curator.get("/search/?score_from=1").content


def test_the_dashboard_follows_the_work_and_restores_what_is_approved(curator, collection, mural, other):
    def counts():
        found = curator.get(f"/api/collections/{collection.pk}/dashboard/").data
        return {state: count for state, count in found.items() if count and state != "murals"}

    def restore_approved(method="telea"):
        return curator.post(f"/api/collections/{collection.pk}/restore-approved/", {"method": method})

    assert counts() == {"unmasked": 2}
    for each, status in ((mural, "approved"), (other, "submitted")):
        paint(curator, each, crack())
        approve(curator, each, status)
    assert counts() == {"waiting": 1, "submitted": 1} and titles(curator, state="waiting") == ["wall"]
    assert restore_approved("nonesuch").status_code == 400 or restore_approved("nonesuch").data["notes"]
    assert [restore_approved().data["count"] for _ in range(2)] == [1, 0]
    work()
    publish(curator, curator.get("/api/restorations/").data["results"][0])
    assert counts() == {"submitted": 1, "restored": 1, "published": 1}
    paint(curator, mural, losses()[0])
    approve(curator, mural)
    assert counts() == {"submitted": 1, "restored": 1, "published": 1, "outdated": 1, "waiting": 1}


def test_a_bulk_edit_touches_only_the_chosen_murals_and_fields(curator, collection, mural, other, outsider):
    url = f"/api/collections/{collection.pk}/catalogue/edit/"
    curator.patch(f"/api/catalogue/{mural.pk}/", {"period": "Sui", "tags": ["old", "kept"]})
    assert curator.post(url, {"all": True, "site": "Mogao", "add_tags": "new", "remove_tags": "OLD"}).data["count"] == 2
    assert curator.post(url + "?period=sui", {"all": True, "place": "East"}).data["count"] == 1
    curator.post(url, {"murals": [other.pk], "site": ""})
    found = [[entry(curator, each)[name] for name in ("site", "period", "place", "tags")] for each in (mural, other)]
    assert found == [["Mogao", "Sui", "East", ["kept", "new"]], ["", "", "", ["new"]]]
    foreign = add_mural(outsider.user.memberships.get().team.collection)
    for selection in ({}, {"murals": []}, {"murals": [foreign.pk]}):
        assert curator.post(url, {"site": "Lost", **selection}).status_code == 400


def test_an_export_comes_back_unchanged(curator, collection, mural, other):
    awkward = {"site": "=1+1", "place": "'s-Gravenhage", "period": "1450", "description": 'A "b";\nc', "tags": ["a b"]}
    curator.patch(f"/api/catalogue/{mural.pk}/", awkward)
    sheet = curator.get(f"/api/collections/{collection.pk}/catalogue/csv/").content
    assert b"'=1+1" in sheet and take(curator, collection, sheet).data == {"count": 0, "notes": []}
    assert take(curator, collection, sheet.replace(b'"wall"', b'"Apse"')).data["count"] == 1
    assert {name: entry(curator, mural)[name] for name in ("title", *awkward)} == {"title": "Apse", **awkward}


def test_sheets_are_read_as_spreadsheets_save_them(curator, collection, other):
    plain = "file,site,tags\nÉglise 北壁.png,Città,a; b\n"
    saved = [
        (plain.replace("\n", "\r\n").encode("utf-8-sig"), ""),
        (plain.replace(",", "\t").encode("utf-16"), ""),
        (plain.encode("gb18030"), "gb18030"),
        (unicodedata.normalize("NFD", plain).replace("\n", "\r"), ""),
        ('sep=;\nSurvey;;\n;;\nID; File name ;SITE;Keywords;\n7;scans\\église 北壁.TIF; Città ;"a,b";\n;;;;\n', ""),
        ('Title,Site,Tags,Notes\nÉglise 北壁,Città,"a\nb",later\n', ""),
    ]
    for data, encoding in saved:
        curator.patch(f"/api/catalogue/{other.pk}/", {"site": "", "tags": [], "period": "Sui"})
        assert take(curator, collection, data, encoding=encoding).data["count"] == 1, data
        assert [entry(curator, other)[name] for name in ("site", "tags", "period")] == ["Città", ["a", "b"], "Sui"]


def test_a_sheet_in_doubt_changes_nothing_and_says_why(curator, collection, mural):
    good = "file,site\nwall.png,Mogao\n"
    for data, cause in (
        (good + "gone.png,Yulin\n", "Line 3: no mural here has the file “gone.png”"),
        (good + "wall,Yulin\n", "line 2 says something else"),
        (good.replace("Mogao", "Mogao, Gansu"), "Line 2 has more cells"),
        (good.replace("Mogao", '"Mogao'), "not a CSV file"),
        (good.replace("Mogao", "Città").encode("cp1252"), "Line 2 is not in this encoding"),
        (good.replace("Mogao", "x" * 301), "longer than 300"),
        ("site,period\nMogao,Sui\n", "names the mural"),
        (b"PK\x03\x04", "workbook"),
    ):
        assert cause in take(curator, collection, data).data["detail"]
    assert entry(curator, mural)["site"] == ""


def test_lists_take_as_many_queries_for_many_murals_as_for_one(curator, visitor, collection, mural, version):
    def queries():
        pages = (
            f"/collections/{collection.pk}/",
            "/search/?q=wall&state=restored",
            "/api/catalogue/",
            "/api/exhibits/",
        )
        public = ("/gallery/", "/gallery/?q=wall", f"/gallery/{collection.pk}/", f"/iiif/collections/{collection.pk}")
        for client, url in [*((curator, url) for url in pages), *((visitor, url) for url in public)]:
            client.get(url)
            with CaptureQueriesContext(connection) as made:
                assert client.get(url).status_code == 200
            yield url, len(made)

    publish(curator, version)
    few = dict(queries())
    for seed in (1, 2):
        paint(curator, another := add_mural(collection, wall(seed=seed), f"wall {seed}.png"), crack())
        publish(curator, restore(curator, another))
    assert dict(queries()) == few


@pytest.mark.parametrize(
    ("text", "uri"),
    [
        ("cc-by-sa 4.0", "http://creativecommons.org/licenses/by-sa/4.0/"),
        (
            "See https://creativecommons.org/licenses/by/3.0/it/deed.it",
            "http://creativecommons.org/licenses/by/3.0/it/",
        ),
        ("https://creativecommons.org/licenses/by/4.0/deed.en", "http://creativecommons.org/licenses/by/4.0/"),
        (
            "https://rightsstatements.org/page/InC-EDU/1.0/?language=en",
            "http://rightsstatements.org/vocab/InC-EDU/1.0/",
        ),
        ("© The museum", ""),
    ],
)
def test_rights_are_named_by_their_canonical_uri(text, uri):
    assert rights_uri(text) == uri


def test_publishing_many_murals_takes_as_many_queries_as_one(curator, collection, version):
    def publish_all(**terms):
        curator.get("/api/catalogue/")
        with CaptureQueriesContext(connection) as made:
            answer = curator.post(f"/api/collections/{collection.pk}/catalogue/publish/", {"all": True, **terms})
        return answer.data["count"], len(made)

    def add(seed):
        paint(curator, another := add_mural(collection, wall(seed=seed), f"wall {seed}.png"), crack())
        restore(curator, another)

    first = publish(curator, version, downloads=True)
    add(1)
    count, queries = publish_all()
    add(2)
    add(3)
    assert count == 2 and publish_all(names=True) == (4, queries)
    assert Job.objects.filter(kind="derive").count() == 4 * len(Kind)
    exhibits = curator.get("/api/exhibits/").data["results"]
    assert all(each["published"] and each["names"] and not each["outdated"] for each in exhibits)
    assert [each["id"] for each in exhibits if each["downloads"]] == [first["id"]]


def test_publishing_again_makes_what_was_cancelled(curator, version):
    curator.post("/api/exhibits/", {"restoration": version["id"]})
    Job.cancel_all()
    publish(curator, version)
    assert [bool(each.file or each.findings) for each in Derivative.objects.all()] == [True] * len(Kind)
