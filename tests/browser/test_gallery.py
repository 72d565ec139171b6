"""The gallery as curators, visitors and other people's software meet it, against the real server and workers."""

import hashlib
import os
import random
import re
import signal

import numpy as np
import pytest
import tifffile
from django.urls import get_resolver
from iiif_validator import validator
from playwright.sync_api import expect

from tests.support.npm import npm_file
from tests.support.pages import press, routes
from tests.support.pictures import pixels_of, png, wall
from tests.support.site import until as waiting
from tests.support.studies import PHONE, at_trial, enrol

# Colours that the wall does not have: the damage, another program's fill, and the outline.
DAMAGE, MAGENTA, OUTLINE = (255, 255, 0), (250, 0, 250), (0, 255, 240)


def until(condition):
    return waiting(condition, 60)


def count(page, colour, within="#panes", give=30):
    shown = pixels_of(page.locator(within).screenshot())[60:-70, :, :3].astype(int)
    return int((np.abs(shown - colour).max(2) < give).sum())


def publish(api, restoration, **terms):
    api.ended(restoration["job"])
    exhibit = api.make("exhibits/", restoration=restoration["id"], published=True, **terms)
    until(lambda: api.get(f"public/exhibits/{exhibit['id']}/provenance/").json()["check"])
    return exhibit


@pytest.fixture(scope="module")
def cave(api):
    """A published mural with two losses and two versions."""
    mask = np.zeros((800, 1300), bool)
    mask[100:160, 200:300] = mask[560:620, 900:1000] = True
    mural = api.mural(np.where(mask[..., None], np.uint8(DAMAGE), wall(1300, 800)), mask, name="Apse.png")
    api.patch(f"catalogue/{mural['id']}/", json={"site": "Cave 285", "rights": "CC BY 4.0", "tags": ["figures"]})
    file = {"file": ("result.png", png(np.full((800, 1300, 3), MAGENTA, np.uint8)))}
    api.post("restorations/upload/", data={"mural": mural["id"], "method": "By hand"}, files=file).raise_for_status()
    version = api.make("restorations/", mural=mural["id"], method="telea")
    return {"mural": mural, "version": version, "exhibit": publish(api, version, largest=1000, downloads=True)}


def test_the_consortiums_validator_passes_at_level_2(site, api):
    squares = np.array(validator.ValidationInfo().colorInfo, np.uint8).swapaxes(0, 1).repeat(100, 0).repeat(100, 1)
    mask = np.zeros((1000, 1000), bool)
    mask[540:546, 540:546] = True
    exhibit = publish(api, api.make("restorations/", mural=api.mural(squares, mask)["id"], method="telea"))
    suite = validator.TestSuite(validator.ValidationInfo())
    names = [name for name, test in suite.list_tests("3.0").items() if test["level"] <= 2]
    assert len(names) > 30
    random.seed(0)
    for style in ("original", "restored"):
        for name in names:
            server = site.url.removeprefix("http://")
            service = validator.ImageAPI(f"{exhibit['id']}-{style}", server, "iiif/image", version="3.0", debug=False)
            suite.run_test(name, service)
            assert not service.exception, f"{name}: {service.exception}"


def test_mirador_shows_the_original_first_with_the_notice_and_the_damage(site, cave, new_page, pytestconfig, shoot):
    page = new_page()
    # A blank page has no origin, so every request is a cross-origin one.
    page.set_content('<html lang="en"><title>Mirador</title><div id="viewer"></div></html>')
    page.add_script_tag(content=npm_file(pytestconfig, "mirador@4.0.0", "dist/mirador.min.js"))
    window = {"manifestId": f"{site.url}/iiif/murals/{cave['exhibit']['id']}/manifest", "sideBarOpen": True}
    page.evaluate(
        "window => void Mirador.viewer({id: 'viewer', windows: [window]})", window | {"sideBarPanel": "attribution"}
    )
    expect(page.get_by_text("The fill is a hypothesis")).to_be_visible()
    until(lambda: count(page, wall(1300, 800)[400, 600], ".openseadragon-canvas") > 20_000)
    assert count(page, DAMAGE, ".openseadragon-canvas") > 3000
    page.get_by_role("tab", name="Annotations").click()
    expect(page.get_by_text("Damage: 1.2%")).to_be_visible()
    page.get_by_role("tab", name="Layers").click()
    expect(page.get_by_text("Tratteggio").first).to_be_visible()
    shoot(page, "mirador")


def test_a_visitor_sees_the_original_first_and_a_link_reopens_their_view(cave, new_page, shoot):
    page = new_page(permissions=["clipboard-read"])
    page.goto(f"/gallery/murals/{cave['exhibit']['id']}/")
    whole = until(lambda: (found := count(page, DAMAGE)) > 5000 and found)
    assert not count(page, OUTLINE, give=70)
    page.get_by_role("switch").check()
    until(lambda: count(page, OUTLINE, give=70) > 200)
    page.get_by_label("Curtain", exact=True).check()
    until(lambda: 0.4 * whole < count(page, DAMAGE) < 0.6 * whole)
    fitted = (zoom := page.locator("[data-zoom=actual]")).text_content()
    page.locator("[data-zoom=in]").click()
    expect(zoom).not_to_have_text(fitted)
    press(page, "Fit")
    page.wait_for_timeout(1000)
    expect(zoom).to_have_text(fitted)
    page.get_by_label("Fade", exact=True).check()
    until(lambda: count(page, DAMAGE) < 50)
    page.get_by_role("switch").uncheck()

    page.get_by_label("Panes", exact=True).check()
    page.get_by_label("Number of panes").select_option("4")
    page.get_by_label("Picture in pane 4").select_option("original")
    press(page, "Previous loss")
    expect(page.locator("#losses")).to_contain_text("Loss 2 of 2")
    first, last = ".pane:first-child", ".pane:last-child"
    # The second loss is 100 px wide, at 900, and is framed with room around it.
    until(lambda: 600 < float((re.findall(r"box=([-\d.]+)", page.evaluate("location.hash")) or [0])[0]) < 900)
    framed = until(lambda: (found := count(page, DAMAGE, first)) > 15_000 and found)
    page.locator(last).hover()
    page.mouse.wheel(0, 200)
    until(
        lambda: (
            1000 < (found := count(page, DAMAGE, first)) < 0.7 * framed and abs(found - count(page, DAMAGE, last)) < 300
        )
    )
    assert count(page, DAMAGE, ".pane:nth-child(2)") < 50
    shoot(page, "panes")

    press(page, "Copy link")
    other = new_page()
    other.goto(page.evaluate("navigator.clipboard.readText()"))
    press(page, "Dismiss")
    until(lambda: abs(count(other, DAMAGE, last) - count(page, DAMAGE, last)) < 200)
    expect(other.get_by_label("Picture in pane 3")).to_have_value("restored.tratteggio")


def test_a_curator_composes_a_version_and_publishes_it(api, cave, signed_in, new_page, shoot):
    page = signed_in()
    page.goto(cave["version"]["page"])
    worst = until(lambda: api.get(f"restorations/{cave['version']['id']}/losses/").json()["losses"])[0]
    page.get_by_label("Order of the losses").select_option("worst")
    expect(page.locator("#losses")).to_contain_text(f"Loss {1 if worst['box'][0] < 500 else 2} of 2")
    page.get_by_label("Order of the losses").select_option("")
    expect(page.locator("#losses")).to_contain_text("Loss 1 of 2")
    page.get_by_label("Fill for this loss").select_option(label="By hand")
    until(lambda: count(page, MAGENTA) > 5000)
    page.keyboard.press("]")
    until(lambda: not count(page, MAGENTA))
    page.get_by_label("Fill for this loss").select_option(label="Leave it unfilled")
    shoot(page, "composing")
    press(page, "Save as a new version")
    expect(page.locator("[aria-current]")).to_contain_text("Composite")
    press(page, "Make version of record")
    expect(page.locator("[aria-current]")).to_have_text(re.compile(r"Composite\s+Version of record"))
    page.get_by_label("Second picture").select_option(label="Composite, neutral tone")
    expect(page.locator("#curtain span").last).to_have_text("Composite, neutral tone")
    press(page, "Publish this version…")
    expect(page.get_by_label("Largest public size")).to_have_value("1000")
    page.get_by_label("Allow downloads").uncheck()
    press(page, "Publish")
    expect(page.locator("[aria-current]")).to_contain_text("Published")

    visitor = new_page()
    visitor.goto(f"/gallery/murals/{cave['exhibit']['id']}/")
    expect(visitor.get_by_text("650 × 400 px")).to_be_visible()
    expect(visitor.get_by_role("link", name="Lossless")).to_have_count(0)
    visitor.get_by_role("link", name="How it was made").click()
    for row in ("Loss 1 By hand", "Loss 2 Left unfilled"):
        expect(visitor.get_by_role("row", name=row)).to_be_visible()
    page.get_by_role("link", name="Provenance").click()
    expect(page.get_by_role("heading", name="No pixel outside the mask has changed")).to_be_visible()
    shoot(page, "provenance")


def test_a_curator_catalogues_in_bulk_and_undoes_a_deletion(api, signed_in, shoot):
    collection = api.mural(wall(), name="East.png")["collection"]
    api.mural(wall(seed=1), collection=collection, name="West.png")
    page = signed_in()
    page.on("dialog", lambda dialog: dialog.accept())
    page.goto(f"/collections/{collection}/")
    press(page, "Import CSV…")
    sheet = {"name": "a.csv", "mimeType": "text/csv", "buffer": b"file;period\r\nEast.png;Sui\r\n"}
    page.get_by_label("CSV file").set_input_files(sheet)
    press(page, "Import")
    expect(page.get_by_text("Murals changed: 1.")).to_be_visible()
    press(page, "Select this page")
    press(page, "Edit…")
    page.locator("#edit-selected").get_by_label("Site").fill("Yulin")
    shoot(page, "bulk-edit")
    press(page, "Save")
    expect(page.locator("#murals a > small")).to_have_text(["Yulin · Sui", "Yulin"])
    page.get_by_label("Search the catalogue").fill("sui")
    press(page, "Search")
    page.wait_for_url("**q=sui*")
    page.get_by_label("Select East").check()
    press(page, "Delete")
    expect(page.get_by_role("heading", name="No mural matches")).to_be_visible()
    page.get_by_role("link", name="Clear the search").click()
    page.get_by_role("link", name="Bin").click()
    shoot(page, "bin")
    press(page, "Put back East")
    expect(page.get_by_role("heading", name="The bin is empty")).to_be_visible()
    assert api.get(f"murals/?collection={collection}").json()["count"] == 2


def test_axe_finds_nothing_serious_on_any_page(site, api, cave, signed_in, new_page, violations):
    mural, collection = cave["mural"]["id"], cave["mural"]["collection"]
    file = {"file": ("raking.png", png(wall()))}
    study = api.make("studies/", collection=collection, title="Blind", methods=["telea"], launch=True, practice=0)
    design = {"methods": ["telea"], "setups": ["real"], "metrics": ["brisque"]}
    model = api.make("models/", collection=collection, name="Mine", kind="auto")
    api.make(f"jobs/{model['job']['id']}/cancel/")
    made = {
        "references/": api.post("references/", data={"mural": mural}, files=file).raise_for_status().json(),
        "experiments/": api.make("experiments/", collection=collection, **design),
        "models/": model,
        "studies/": study,
    }
    ids = {prefix: api.ended(each["job"]) and each["id"] for prefix, each in made.items()}
    ids |= {"collections/": collection, "gallery/": collection, "murals/": mural}
    ids |= {"restorations/": cave["version"]["id"], "gallery/murals/": cave["exhibit"]["id"]}
    addresses = [api.make("studies/", collection=collection, title="Draft")["page"], "/search/?q=a&score_from=1"]
    addresses += [api.make("invitations/", collection=collection, role="annotator")["link"], "/nowhere/", "/api/"]
    for route, _view in routes(get_resolver()):
        if not re.match(r"\^?api/|iiif/|health/|translations|sign-out|join/|rate/", route):
            prefix, *rest = route.split("<uuid:pk>")
            addresses.append(f"/{prefix}{ids[prefix]}{rest[0]}" if rest else f"/{route}")

    page, found = signed_in(), []
    for address in addresses:
        assert page.goto(address).ok or address == "/nowhere/", address
        if address == "/api/":
            expect(page.get_by_text("/api/assignments/").first).to_be_visible()
        page.evaluate("document.querySelectorAll('details').forEach(each => each.open = true)")
        # Not as modals, which would hide the page and each other from axe.
        page.evaluate("document.querySelectorAll('dialog').forEach(d => { d.style.position = 'static'; d.show() })")
        found += violations(page)
    phone = new_page(**PHONE)
    for address in ("/", f"/gallery/murals/{cave['exhibit']['id']}/#mode=panes&loss=1", study["link"]):
        phone.goto(address)
        found += violations(phone)
    enrol(phone)
    at_trial(phone, re.compile("1 of"))
    assert not found + violations(phone), "\n".join(found)
    assert "Traceback" not in site.output


def test_a_large_upload_outlasts_a_killed_server_and_a_reloaded_page(site, api, signed_in, shoot, violations, tmp_path):
    part, path = 2**23, tmp_path / "north wall.tif"
    # Large on the wire and quick to tile.
    tifffile.imwrite(path, wall(), extratags=[(37724, 7, 3 * part, np.random.default_rng(0).bytes(3 * part), True)])
    (bad := tmp_path / "damaged.tif").write_bytes(bytes(part + 1))
    collection, page = api.make("collections/", name="Scans"), signed_in()
    page.goto(collection["page"])
    page.on("dialog", lambda dialog: dialog.accept())
    network, offsets = page.context.new_cdp_session(page), []
    page.on("request", lambda sent: offsets.extend(map(int, re.findall(r"/parts/(\d+)/", sent.url))))

    def limit(rate):
        conditions = {"offline": False, "latency": 0, "downloadThroughput": -1, "uploadThroughput": rate}
        network.send("Network.emulateNetworkConditions", conditions)

    def received():
        return api.get("uploads/", params={"collection": collection["id"]}).json()["results"][0]["received"]

    # The second part crawls until its server is killed, and the third meets a dead network.
    network.send("Network.enable")
    page.route(f"**/parts/{part}/", lambda route: (limit(2**18), route.continue_()), times=1)
    page.route(f"**/parts/{2 * part}/", lambda route: route.abort("connectionreset"))
    page.get_by_label("Add photographs").set_input_files([path, bad])
    expect(page.locator("#sent")).to_have_text(re.compile(r"(8\.[1-9]|9\.\d) MB of 24.1 MB · 1 more to go"))
    os.kill(site.pid("web"), signal.SIGKILL)
    with page.expect_request(f"**/parts/{2 * part}/", timeout=90_000):
        limit(-1)
    expect(page.locator("#waiting")).to_contain_text("will go on by itself")
    shoot(page, "upload-waiting")
    assert received() == 2 * part

    page.reload()
    page.unroute_all()
    expect(page.locator("#uploads")).to_contain_text(re.compile(r"north wall.tif stopped at 16.0\sMB of 24.1\sMB"))
    assert not violations(page)
    shoot(page, "upload-stopped")
    page.set_viewport_size({"width": 390, "height": 800})
    shoot(page, "upload-stopped-phone")
    offsets.clear()
    with page.expect_file_chooser() as chooser:
        press(page, "Resume…")
    chooser.value.set_files([path, bad])
    expect(page.locator("#murals")).to_contain_text("north wall")
    expect(page.locator("#uploads")).to_contain_text("damaged.tif is not a readable image")
    shoot(page, "upload-refused-phone")
    assert offsets == [2 * part, 3 * part, 0, part]
    [mural] = api.get("murals/", params={"collection": collection["id"]}).json()["results"]
    assert mural["sha256"] == hashlib.sha256(path.read_bytes()).hexdigest()
    press(page, "Dismiss")
    expect(page.locator("#uploads .upload")).to_have_count(0)
