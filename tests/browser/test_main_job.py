"""The whole job, as its people do it, against the real server and workers."""

import hashlib
import json
import re
import zipfile

import numpy as np
from playwright.sync_api import expect

from tests.support.editing import editor_ready, saved, screen, stored_mask, stroke
from tests.support.pages import press
from tests.support.pictures import pixels_of, png, save, wall
from tests.support.site import PASSWORD, until
from tests.support.studies import run_a_study


def join(page, link, name):
    page.goto(link)
    page.get_by_label("Username").fill(name)
    page.get_by_label("Password:").fill(PASSWORD)
    page.get_by_label("Password confirmation").fill(PASSWORD)
    page.get_by_role("button", name="Create account").click()


def white_on_screen(page):
    frame = page.locator("#stage").bounding_box()
    stage = screen(page)[int(frame["y"]) + 60 : -70, : int(frame["width"])]
    return int((np.abs(stage - 240).max(2) < 8).sum())


def test_from_photograph_to_gallery(site, new_page, shoot, tmp_path):
    truth = wall(1400, 900)
    photograph = truth.copy()
    photograph[440:460, 300:1100] = 240
    with zipfile.ZipFile(tmp_path / "more.zip", "w") as archive:
        archive.writestr("北壁.png", png(wall(300, 200, seed=1)))
        archive.writestr("notes.txt", "not a photograph")

    # 1. The first administrator makes a collection and adds photographs.
    curator = new_page()
    join(curator, site.first_link, "curator")
    expect(curator.get_by_role("button", name="Try the demo collection")).to_be_visible()
    shoot(curator, "empty-site")
    press(curator, "New collection")
    curator.get_by_label("Name").fill("Cave 285")
    press(curator, "Create")
    expect(curator.get_by_role("heading", name="No photographs yet")).to_be_visible()
    curator.wait_for_load_state()
    curator.get_by_label("Add photographs").set_input_files([save(tmp_path / "east.png", photograph), archive.filename])
    expect(curator.locator("#murals img")).to_have_count(2)
    expect(curator.locator("#refusals")).to_contain_text("notes.txt is not an image")
    expect(curator.get_by_role("heading", name="北壁")).to_be_visible()
    press(curator, "Invite an annotator")
    expect(curator.get_by_label("Invitation link")).to_have_value(re.compile("/join/"))
    shoot(curator, "collection")

    # 2. An invited annotator masks the damage.
    annotator, messages = new_page(), []
    annotator.on("websocket", lambda socket: socket.on("framereceived", lambda text: messages.append(json.loads(text))))
    join(annotator, curator.get_by_label("Invitation link").input_value(), "annotator")
    expect(annotator.get_by_role("button", name="Publish")).to_have_count(0)
    annotator.get_by_role("link", name="east").click()
    annotator.wait_for_url("**/murals/*/")
    mural_page = annotator.url
    mural = mural_page.replace("/murals/", "/api/murals/")
    sha256 = hashlib.sha256((tmp_path / "east.png").read_bytes()).hexdigest()
    assert annotator.request.get(mural).json()["sha256"] == sha256
    annotator.get_by_role("link", name="Mask the damage").click()
    editor_ready(annotator)
    stroke(annotator, (295, 450), (1105, 450), size=26)
    stroke(annotator, (100, 100), (200, 200))
    annotator.keyboard.press("Control+z")
    saved(annotator)
    shoot(annotator, "editor")
    mask = stored_mask(annotator.request.get(mural + "mask/").json(), 1400, 900)
    assert mask[440:460, 300:1100].all() and not mask[:400].any()

    # 3 and 4. It is restored, with live progress, and then scored.
    press(annotator, "Restore…")
    shoot(annotator, "restore-dialog")
    press(annotator, "Restore")
    expect(annotator.get_by_role("row", name=re.compile(r"BRISQUE -?\d+\.\d+ -?\d+\.\d+"))).to_be_visible()
    expect(annotator.get_by_text("It can reward blur")).to_be_visible()
    assert {"running", "done"} <= {message["state"] for message in messages if message["kind"] == "restore"}

    # 5. The curtain hides and shows the damage, and the download differs only under the mask.
    shoot(annotator, "compare")
    annotator.get_by_role("slider").press("End")
    until(lambda: white_on_screen(annotator) > 5000)
    annotator.get_by_role("slider").press("Home")
    until(lambda: white_on_screen(annotator) < 50)
    with annotator.expect_download() as download:
        annotator.get_by_role("link", name="Download at full resolution").click()
    restored = pixels_of(download.value.path())
    assert np.array_equal(restored[~mask], photograph[~mask])
    assert np.abs(restored.astype(int) - truth)[mask].mean() < 15
    press(annotator, "Restore…")
    annotator.get_by_label("Telea").check()
    press(annotator, "Restore")
    expect(annotator.locator(".versions > li", has_text="Telea").get_by_role("row", name="BRISQUE")).to_be_visible()

    # 6. A volunteer rates both blind, across a reload, and the curator sees the means.
    collection_page = curator.url
    run_a_study(curator, new_page, shoot)

    # 7. Only what is published is public.
    visitor = new_page()
    visitor.goto("/")
    expect(visitor.get_by_text("Nothing is published yet")).to_be_visible()
    curator.goto(collection_page)
    press(curator, "Publish")
    expect(curator.get_by_text("Anyone can see 1 mural.")).to_be_visible()
    visitor.reload()
    visitor.get_by_role("link", name="Cave 285").click()
    expect(visitor.get_by_text("北壁")).to_have_count(0)
    visitor.get_by_role("link", name="east").last.click()
    until(lambda: white_on_screen(visitor) > 5000)
    visitor.get_by_label("Curtain", exact=True).check()
    until(lambda: 2000 < white_on_screen(visitor) < 8000)
    shoot(visitor, "exhibit")
    assert visitor.request.get(mural + "tiles/0/0/0/").status == 401
    visitor.goto(mural_page)
    expect(visitor.get_by_role("heading", name="Sign in")).to_be_visible()
    shoot(visitor, "sign-in")

    visitor.goto("/api/")
    expect(visitor.get_by_text("/api/assignments/").first).to_be_visible()
    assert "Traceback" not in site.output
