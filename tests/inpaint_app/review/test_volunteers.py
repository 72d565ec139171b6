import asyncio
import re
import struct
from collections import Counter
from datetime import timedelta

import httpx
from django.core.asgi import get_asgi_application
from django.utils import timezone

from inpaint_app.review import express
from inpaint_app.review.models import Rater, Vote


def chunks(png):
    place, found = 8, []
    while place < len(png):
        size, kind = struct.unpack_from(">I4s", png, place)
        found.append((kind, size))
        place += size + 12
    return found


def test_nothing_that_a_volunteer_receives_tells_the_method(workshop, visitor, restored):
    study = workshop.launched(title="LaMa against Telea", anchors=["poor", "reference", "unrestored"], practice=2)
    rater = workshop.enrol(study).data
    pictures = [workshop.picture(rater, position) for position in range(rater["total"])]
    assert len(pictures) == 12
    assert len({(tuple(each.headers.items()), tuple(chunks(each.content))) for each in pictures}) == 1
    assert {kind for kind, _size in chunks(pictures[0].content)} <= {b"IHDR", b"pHYs", b"IDAT", b"IEND"}
    texts = visitor.get(study["link"]).text + visitor.get(f"/api/raters/{rater['key']}/").text
    assert not re.search(r"telea|lama|wall\d|poor|reference|[0-9a-f]{8}-[0-9a-f]{4}", texts, re.I)


def test_the_first_vote_stands_and_a_volunteer_resumes(workshop, visitor, restored):
    study = workshop.launched()
    assert "consent" in workshop.enrol(study, consent=False).data
    rater = workshop.enrol(study).data
    for scores in ([], [0], [11], [5, 5], [2.5]):
        assert workshop.vote(rater, 0, *scores).status_code == 400
    assert workshop.vote(rater, 4, 5).status_code == 404
    assert [workshop.vote(rater, 0, score, milliseconds=score * 100).status_code for score in (7, 3)] == [204, 204]
    assert list(Vote.objects.values_list("scores", "milliseconds")) == [([7], 700)]
    assert workshop.enrol(study, key=rater["key"]).data["unrated"] == [1, 2, 3]
    assert Rater.objects.count() == 1 and not visitor.cookies


def test_withdrawing_deletes_everything_even_after_the_study_closed(workshop, curator, visitor, restored):
    study = workshop.launched()
    leaver, stayer = (workshop.rate(study, lambda _stimulus, score=score: [score]) for score in (2, 9))
    curator.patch(f"/api/studies/{study['id']}/", {"open": False})
    for refused in (workshop.enrol(study), workshop.vote({"key": stayer.key}, 0, 5)):
        assert refused.data["detail"] == "This study has closed."
    assert [visitor.delete(f"/api/raters/{leaver.key}/").status_code for _try in range(2)] == [204, 404]
    assert Rater.objects.get() == stayer and Vote.objects.count() == 4
    results = workshop.get(study, "results/").data
    assert set(results["mos"].values()) == {9} and "Another 1 withdrew" in results["methods_paragraph"]
    curator.patch(f"/api/studies/{study['id']}/", {"open": True})
    curator.delete(f"/api/studies/{study['id']}/")
    assert workshop.picture({"key": stayer.key}, 0).data["detail"] == "This study has closed."
    assert "This study has closed" in visitor.get(study["link"]).text
    assert visitor.delete(f"/api/raters/{stayer.key}/").status_code == 204 and not Vote.objects.exists()


def test_prolific_participants_take_part_once_and_get_the_code_at_the_end(workshop, visitor, restored):
    study = workshop.launched(completion_code="C0DE42")
    ids = {"prolific_pid": "5f3a77", "prolific_study": "st1", "prolific_session": "se1"}
    rater = workshop.enrol(study, **ids).data
    assert workshop.enrol(study, **ids).data["key"] == rater["key"]
    assert "already started" in workshop.enrol(study, **ids | {"prolific_session": "se2"}).data["detail"]
    for position in range(4):
        assert "C0DE42" not in visitor.get(f"/api/raters/{rater['key']}/").text + visitor.get(study["link"]).text
        workshop.vote(rater, position, 5)
    assert visitor.get(f"/api/raters/{rater['key']}/").data["completion_code"] == "C0DE42"
    assert '"5f3a77","st1","se1"' in workshop.get(study, "raters/").text
    assert not any("5f3a77" in workshop.get(study, part).text for part in ("votes/", "sureal/", "report/"))


def test_subsets_go_to_the_least_rated_crops(workshop, restored):
    workshop.mural("telea", "LaMa"), workshop.mural("telea", "LaMa")
    study = workshop.launched(crops_per_rater=2)
    crowd = [workshop.enrol(study).data for _rater in range(6)]
    assert list(Counter(each.pk for rater in crowd for each in workshop.shown(rater)).values()) == [3] * 8
    # Only one of them votes, and the places of the others lapse.
    for position in range(4):
        workshop.vote(crowd[0], position, 5)
    Rater.objects.update(created_at=timezone.now() - timedelta(hours=1))
    assert not set(workshop.shown(workshop.enrol(study).data)) & set(workshop.shown(crowd[0]))


def test_a_crowd_that_sends_everything_twice_is_counted_once(workshop, restored):
    study = workshop.launched()["link"].split("/")[-2]
    application = express.Express(get_asgi_application())

    async def volunteer(client, number):
        enrolment = {"study": study, "consent": True, "expertise": "none", "key": f"{number:022}"}
        await asyncio.gather(*(client.post("/api/raters/", json=enrolment) for _click in range(2)))
        trials = [f"/api/raters/{number:022}/trials/{position}/" for position in range(4)] * 2
        votes = await asyncio.gather(*(client.put(url, json={"scores": [number], "milliseconds": 9}) for url in trials))
        assert {vote.status_code for vote in votes} == {204}

    async def crowd():
        transport = httpx.ASGITransport(application, client=("127.8.9.10", 1))
        async with httpx.AsyncClient(transport=transport, base_url="http://localhost") as client:
            await asyncio.gather(*(volunteer(client, number) for number in range(1, 11)))
            urls = [f"/api/raters/{1:022}/trials/0/picture/", "/api/raters/nobody/", "/api/raters/a/b/", "/sign-in/"]
            return [await client.get(url) for url in urls]

    answers = asyncio.run(crowd())
    assert [answer.status_code for answer in answers] == [200, 404, 404, 200]
    assert answers[0].content == workshop.picture({"key": f"{1:022}"}, 0).content
    assert Counter(vote.scores[0] for vote in Vote.objects.all()) == dict.fromkeys(range(1, 11), 4)
    assert "127.8.9.10" not in str([*Rater.objects.values(), *Vote.objects.values()])
