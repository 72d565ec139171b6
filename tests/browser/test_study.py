"""A study as its curator and its volunteers meet it, against the real server and workers."""

import csv
import io
import re

import pytest
from playwright.sync_api import expect

from tests.support.pages import press
from tests.support.pictures import crack, wall
from tests.support.site import until
from tests.support.studies import PHONE, at_trial, enrol


@pytest.fixture(scope="module")
def cave(api):
    collection = api.make("collections/", name="Cave")["id"]
    murals = [api.mural(wall(700, 560, seed), crack(700, 560), collection, f"wall{seed}.png") for seed in range(3)]
    for mural in murals[:2]:
        api.ended(api.make("restorations/", mural=mural["id"], method="telea")["job"])
    return collection


def launched(api, collection, **design):
    study = api.make("studies/", collection=collection, title="Pilot", anchors=[], launch=True, **design)
    assert api.ended(study["job"])["state"] == "done"
    return study


def votes_of(api, study):
    return list(csv.DictReader(io.StringIO(api.get(f"studies/{study['id']}/votes/").content.decode("utf-8-sig"))))


def views(page):
    """Each pane's zoom, and where it looks within its own half of the picture."""
    return page.locator(".pane").evaluate_all(
        """panes => panes.map((pane, half) => {
          const [frame, image] = [pane, pane.firstChild].map(each => each.getBoundingClientRect());
          const side = image.width / 2;
          return [side / frame.width, (frame.left - image.left) / side - half, (frame.top - image.top) / side];
        })"""
    )


def test_a_volunteer_on_a_phone_needs_only_the_keyboard(api, cave, new_page):
    study = launched(api, cave, preset="criteria", practice=1, completion_code="C0DE42")
    page = new_page(**PHONE)
    page.goto(study["link"] + "?PROLIFIC_PID=5f3a&STUDY_ID=st&SESSION_ID=se")

    def keys(names):
        for name in names.split():
            page.keyboard.press(name)

    expect(page.get_by_role("heading", name="Help judge")).to_be_focused()
    keys("Tab Enter Tab ArrowDown ArrowDown Tab Enter")
    at_trial(page, "Practice 1 of 1")
    assert page.evaluate("[document.documentElement.scrollWidth, document.documentElement.scrollHeight]") == [390, 720]
    keys("+ + ArrowRight ArrowUp")
    left, right = views(page)
    assert left == pytest.approx(right, abs=0.01) and left[0] == pytest.approx(2.25, abs=0.01) and left[1] > left[2]
    keys("1 1 1 1")
    expect(page.get_by_role("heading", name="That was the practice")).to_be_focused()
    keys("Tab Enter")
    at_trial(page, "1 of 2")
    assert views(page)[0] == pytest.approx([1, 0, 0], abs=0.01)
    # 9 is off this scale, and Backspace takes back the 1.
    keys("9 5 1 Backspace 4 3 2")
    at_trial(page, "2 of 2")
    keys("2 3 4 5")
    expect(page.get_by_role("heading", name="Thank you")).to_be_focused()
    keys("Tab")
    expect(page.locator(":focus")).to_have_attribute("href", re.compile(r"/submissions/complete\?cc=C0DE42$"))
    votes = votes_of(api, study)
    assert "".join(vote["score"] for vote in votes) == "54322345"
    assert all(vote["expertise"] == "expert" and int(vote["milliseconds"]) > 0 for vote in votes)


def test_a_bad_connection_and_a_double_tap_cost_no_vote_and_add_none(api, cave, new_page, shoot):
    study, page, held = launched(api, cave, practice=0), new_page(**PHONE), []
    page.goto(study["link"])
    page.route("**/trials/0/picture/", lambda route: held.append(route))
    with page.expect_request("**/trials/0/picture/"):
        enrol(page)
    expect(page.get_by_role("button", name="7")).to_be_disabled()
    page.keyboard.press("3")
    shoot(page, "rate-loading")
    with page.expect_request_finished(lambda request: "trials/1/picture" in request.url):
        held[0].continue_()
    at_trial(page, "1 of 2")

    touch, frame = page.context.new_cdp_session(page), page.locator(".pane").last.bounding_box()
    x, y = frame["x"] + frame["width"] / 2, frame["y"] + frame["height"] / 2
    for kind, spread in (("touchStart", [-30, 30]), ("touchMove", [-60, 60]), ("touchEnd", [])):
        fingers = [{"id": finger, "x": x + offset, "y": y} for finger, offset in enumerate(spread)]
        touch.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": fingers})
    until(lambda: [round(view[0], 1) for view in views(page)] == [2, 2], 10)

    page.context.set_offline(True)
    page.get_by_role("button", name="7").dblclick()
    expect(page.get_by_text("Reconnecting")).to_be_visible()
    shoot(page, "rate-offline")
    page.context.set_offline(False)
    at_trial(page, "2 of 2")
    page.reload()
    at_trial(page, "2 of 2")
    assert [vote["score"] for vote in votes_of(api, study)] == ["7"]
    page.get_by_role("button", name="10").tap()
    expect(page.get_by_role("heading", name="Thank you")).to_be_visible()

    elsewhere = new_page()
    elsewhere.goto(page.get_by_label("Your personal link").input_value())
    press(page, "Hand this device to the next volunteer")
    expect(page.get_by_role("button", name="I agree to take part")).to_be_visible()
    assert len(votes_of(api, study)) == 2
    press(elsewhere, "Withdraw")
    press(elsewhere, "Delete my scores")
    expect(elsewhere.get_by_role("heading", name="You have withdrawn")).to_be_visible()
    assert votes_of(api, study) == []


def test_a_curator_designs_previews_and_launches(api, cave, signed_in):
    page = signed_in()
    page.goto(f"/collections/{cave}/")
    page.get_by_label("Study title").fill("Designed")
    press(page, "Design it first")
    expect(page.get_by_text("With only 2 murals")).to_be_visible()
    page.get_by_label("wall2").check()
    press(page, "Four criteria, 1 to 5")
    page.get_by_role("button", name="Remove").last.click()
    page.get_by_label("Crop size").fill("256")
    expect(page.get_by_role("button", name="Launch")).to_be_hidden()
    press(page, "Save the design")
    expect(page.get_by_role("button", name="Launch")).to_be_visible()
    expect(page.locator("#crops li")).to_have_count(3)

    page.get_by_role("button", name="Move", exact=True).first.click()
    page.get_by_label("Left", exact=True).fill("11")
    page.get_by_label("Top", exact=True).fill("200")
    press(page, "Save")
    expect(page.locator("#crops img").first).to_have_attribute("src", re.compile("at=11,200"))
    page.get_by_role("link", name="Preview as a volunteer").click()
    enrol(page)
    at_trial(page, "Practice 1 of 2")
    expect(page.get_by_text("1/3 · Do lines and shapes")).to_be_visible()
    page.get_by_role("link", name="Leave the preview").click()
    press(page, "Launch")
    expect(page.get_by_text("Open", exact=True)).to_be_visible()
    expect(page.get_by_role("heading", name="No votes yet")).to_be_visible()
    study = api.get("studies/").json()["results"][0]
    assert (study["points"], len(study["criteria"]), len(study["murals"]), study["crop_side"]) == (5, 3, 3, 256)
    assert api.get(f"studies/{study['id']}/raters/").text.count("\n") == 1
