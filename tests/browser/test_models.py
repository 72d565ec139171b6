import re

from playwright.sync_api import expect

from inpaint_app.engine.methods.registry import METHODS
from tests.support.pages import press
from tests.support.pictures import crack, wall
from tests.support.site import until


def test_a_slow_method_is_announced_shows_progress_and_is_cancelled_inside_its_window(api, signed_in, shoot):
    mural, page = api.mural(wall(256, 256), crack(256, 256)), signed_in()
    page.goto(f"/murals/{mural['id']}/")
    press(page, "Restore…")
    page.get_by_text("Slow methods").click()
    page.get_by_role("radio", name=re.compile("^RePaint")).check()
    page.get_by_label("Fills", exact=True).fill("2")
    minutes = round(2 * METHODS["repaint"].seconds / 60)
    expect(page.get_by_role("dialog").get_by_role("status")).to_contain_text(f"about {minutes} min")
    shoot(page, "restore-slow")
    press(page, "Restore")
    expect(page.locator(".versions > li")).to_have_count(2)
    second, first = (each["job"] for each in api.get("restorations/").json()["results"])
    api.make(f"jobs/{second['id']}/cancel/")
    assert until(lambda: api.job(first)["progress"]) < 0.5
    page.reload()
    press(page, "Cancel")
    # The one worker is free again long before the window could have ended.
    quick = api.make("restorations/", mural=mural["id"], method="telea")["job"]
    until(lambda: api.job(quick)["state"] == "done", 45)
    assert api.job(first)["state"] == "cancelled"


def test_a_curator_watches_stops_and_resumes_fine_tuning_and_chooses_uploaded_weights(api, signed_in, shoot):
    mural, page = api.mural(wall(400, 500), crack(400, 500)), signed_in()
    models = f"/collections/{mural['collection']}/models/"
    page.goto(models)
    shoot(page, "models-empty")
    press(page, "Fine-tune…")
    page.get_by_role("radio", name="Auto’s network").check()
    page.get_by_role("textbox", name="Name", exact=True).fill("North wall")
    shoot(page, "models-fine-tune")
    press(page, "Start")
    expect(page.get_by_alt_text("Samples at step 0")).to_be_visible()
    press(page, "Stop")
    press(page, "Resume")
    press(page, "Stop")
    expect(page.get_by_text("Stopped at step")).to_be_visible()
    shoot(page, "model-stopped")

    page.goto(models)
    press(page, "Upload weights…")
    page.get_by_label("Name of the method").fill("From the cluster")
    page.get_by_label("Weights", exact=True).set_input_files(METHODS["auto"].weights)
    press(page, "Upload")
    press(page, "Choose for this collection")
    expect(page.get_by_text("Chosen for this collection")).to_be_visible()
    page.goto(models)
    shoot(page, "models")
    page.goto(f"/murals/{mural['id']}/")
    press(page, "Restore…")
    expect(page.get_by_role("radio", name="Runs as From the cluster")).to_be_checked()
    shoot(page, "restore-chosen")
