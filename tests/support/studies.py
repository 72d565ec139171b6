"""Taking a study in a browser."""

import re

from playwright.sync_api import expect

from tests.support.pages import press

PHONE = {"viewport": {"width": 390, "height": 720}, "has_touch": True, "is_mobile": True}


def enrol(page, background="No training"):
    press(page, "I agree to take part")
    page.get_by_label(background).check()
    page.get_by_role("button", name="Start").click()


def at_trial(page, count):
    """Wait until that trial shows and takes a score."""
    expect(page.locator("#count")).to_have_text(count)
    expect(page.get_by_role("button", name="1", exact=True)).to_be_enabled()


def run_a_study(curator, new_page, shoot):
    """Starts on the page of a collection whose one restored mural has an Auto and a Telea version."""
    curator.get_by_label("Study title").fill("Auto against Telea")
    press(curator, "Start a study")
    expect(curator.get_by_text("Open", exact=True)).to_be_visible()
    volunteer = new_page(**PHONE)
    volunteer.goto(curator.get_by_label("Link for volunteers").input_value())
    enrol(volunteer)
    for count in ("Practice 1 of 2", "Practice 2 of 2"):
        at_trial(volunteer, count)
        press(volunteer, "2")
    press(volunteer, "Begin")
    at_trial(volunteer, "1 of 3")
    shoot(volunteer, "rate")
    assert not re.search("telea", volunteer.content(), re.I)
    press(volunteer, "8")
    at_trial(volunteer, "2 of 3")
    volunteer.reload()
    for count, key in (("2 of 3", "0"), ("3 of 3", "5")):
        at_trial(volunteer, count)
        volunteer.keyboard.press(key)
    expect(volunteer.get_by_role("heading", name="Thank you")).to_be_visible()
    curator.reload()
    for mean in ("8.00", "10.00", "5.00"):
        expect(curator.get_by_role("cell", name=mean).first).to_be_visible()
    shoot(curator, "study")
