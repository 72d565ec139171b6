"""The study in the main job's walk through the site."""

import re

from playwright.sync_api import expect

from tests.support.pages import press


def run_a_study(curator, new_page, shoot):
    """Starts on the page of a collection whose one restored mural has an Auto and a Telea version."""
    curator.get_by_label("Study title").fill("Auto against Telea")
    press(curator, "Start a study")
    volunteer = new_page(viewport={"width": 390, "height": 780})
    volunteer.goto(curator.get_by_label("Link for volunteers").input_value())
    shoot(volunteer, "rate-welcome")
    press(volunteer, "Start")
    expect(volunteer.get_by_role("button", name="8")).to_be_enabled()
    shoot(volunteer, "rate")
    assert not re.search("telea", volunteer.content(), re.I)
    press(volunteer, "8")
    expect(volunteer.get_by_text("2 of 2")).to_be_visible()
    volunteer.reload()
    expect(volunteer.get_by_role("button", name="8")).to_be_enabled()
    volunteer.keyboard.press("0")
    expect(volunteer.get_by_role("heading", name="Thank you")).to_be_visible()
    for mean in ("8.00", "10.00"):
        expect(curator.get_by_role("cell", name=mean).first).to_be_visible()
    shoot(curator, "study")
