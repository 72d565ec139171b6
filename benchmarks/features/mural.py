"""One wall, from its upload to its public page."""

import uuid
from functools import cache

import numpy as np

from tests.support.editing import look_at, stroke

# Polled on each frame, where Playwright's selectors would back off to half a second.
EDITOR = "() => document.querySelector('#stage[data-ready] #viewer:not([aria-busy])')"


@cache
def upload(case):
    with (wall := case.wall()).timed("Upload and tile", "API"):
        return wall.mural


def upload_in_browser(case):
    wall, bench = case.wall(), case.bench
    collection = bench.api.make("collections/", name="From a browser")["id"]
    with bench.browser.new_page() as page:
        page.goto(f"/collections/{collection}/")
        with wall.timed("Upload and tile", "Browser"):
            page.get_by_label("Add photographs").set_input_files(wall.photograph)
            page.wait_for_function("() => document.querySelector('#murals img')", polling=100)


@cache
def import_mask(case):
    mural, wall = upload(case), case.wall()
    with wall.timed("Import a PNG mask", "API"):
        case.bench.send(f"murals/{mural}/mask/import/", wall.mask, layer="crack")
    return mural


def exchange(case):
    mural, wall, bench = import_mask(case), case.wall(), case.bench
    with wall.timed("Export a mask as PNG", "API"):
        bench.fetch(f"murals/{mural}/mask/export/?to=png")
    with wall.timed("Export it in four other formats", "API"):
        for form in ("coco", "cvat", "label-studio", "labelme"):
            bench.fetch(f"murals/{mural}/mask/export/?to={form}")
    with wall.timed("`convert_mask`, PNG to COCO", "Command"):
        bench.command("convert_mask", wall.mask, "--to", "coco", "-o", wall.folder / "coco.json")


def editor(case):
    mural, wall = import_mask(case), case.wall()
    x, y = wall.width // 2, wall.height // 2
    with case.bench.browser.new_page() as page:
        with wall.timed("Open the editor", "Browser"):
            page.goto(f"/murals/{mural}/mask/", wait_until="commit")
            page.wait_for_function(EDITOR)
        look_at(page, x, y, 1)
        page.wait_for_load_state("networkidle")
        with wall.timed("Paint and save a stroke", "Browser"), page.expect_response(lambda r: "/edits/" in r.url):
            stroke(page, (x - 200, y), (x + 200, y + 50))
        with wall.timed("Preview the fill", "Browser"):
            page.keyboard.press("p")
            page.wait_for_function("() => document.querySelector('#stage').dataset.preview === 'shown'", polling=50)


def revisions(case):
    mask, wall, api = f"murals/{import_mask(case)}/mask", case.wall(), case.bench.api
    runs = np.array([(y, 100 + y, 20) for y in range(100, 500)]).ravel().tolist()
    with wall.timed("Save a stroke", "API"):
        api.make(f"{mask}/edits/", id=str(uuid.uuid4()), changes=[{"layer": "damage", "value": True, "runs": runs}])
    with wall.timed("Keep a revision, and revert", "API"):
        api.make(f"{mask}/revisions/")
        api.make(f"{mask}/revisions/1/revert/")


def condition(case):
    mural = import_mask(case)
    with case.bench.browser.new_page() as page, case.wall().timed("A mural's condition report", "Browser"):
        page.goto(f"/murals/{mural}/condition/")


@cache
def restored(case, method):
    mural, wall, bench = import_mask(case), case.wall(), case.bench
    with wall.timed(f"Restore, `{method}`", "API"):
        bench.idle((version := bench.api.make("restorations/", mural=mural, method=method))["job"])
    with wall.timed(f"Score `{method}`'s fills", "API"):
        bench.idle()
    return version["id"]


def restore(case):
    wall = case.wall()
    for method in ("auto", "telea"):
        restored(case, method)
        with wall.timed(f"`restore`, `{method}`", "Command"):
            case.bench.command("restore", wall.photograph, wall.mask, "--method", method, "-o", wall.folder / "out.tif")


def _view(case, feature, address):
    with case.bench.browser.new_page() as page, case.wall().timed(feature, "Browser"):
        with page.expect_response(lambda response: "/tiles/" in response.url) as tile:
            page.goto(address)
        assert tile.value.ok


def compare(case):
    _view(case, "Open the comparison", f"/murals/{import_mask(case)}/?version={restored(case, 'auto')}")


def exports(case):
    version, wall = restored(case, "auto"), case.wall()
    for feature, form in (("Download the master", "master"), ("Export a JPEG", "web"), ("Export the fill", "fill")):
        with wall.timed(feature, "API"):
            case.bench.fetch(f"restorations/{version}/export/{form}/")
    with wall.timed("BagIt, one wall", "API"):
        case.bench.fetch(f"collections/{wall.collection}/bag/")


def composite(case):
    version, picks = restored(case, "auto"), [{"loss": 1, "version": restored(case, "telea")}]
    with case.wall().timed("Make a composite", "API"):
        case.bench.idle(case.bench.api.make(f"restorations/{version}/composite/", picks=picks)["job"])


def publish(case):
    version, wall, bench = restored(case, "auto"), case.wall(), case.bench
    with wall.timed("Render tratteggio", "API"):
        bench.idle(bench.api.make(f"restorations/{version}/derivatives/", kind="tratteggio")["job"])
    with wall.timed("Publish, with check and neutral tone", "API"):
        exhibit = bench.api.make("exhibits/", restoration=version, published=True)
        bench.idle()
    _view(case, "Open the public page", f"/gallery/murals/{exhibit['id']}/")


FEATURES = [upload, upload_in_browser, import_mask, exchange, editor, revisions, condition]
FEATURES += [restore, compare, exports, composite, publish]
