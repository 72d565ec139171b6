"""The editor and the pages around it, in a real browser against the real server. One module, so one site."""

import re

import numpy as np
import pytest
from playwright.sync_api import expect
from scipy import ndimage

from tests.inpaint_app.detection.walls import flaked
from tests.support.editing import (
    block,
    editor_ready,
    look_at,
    on_screen,
    on_server,
    open_editor,
    random_mask,
    saved,
    screen,
    sign_in,
    stored_mask,
    stroke,
)
from tests.support.pages import press
from tests.support.pictures import crack, pixels_of, runs_of, save, wall
from tests.support.site import until

SIZE = (700, 560)
VIEWPORT = {"viewport": {"width": 1100, "height": 760}}


@pytest.fixture(scope="module")
def session(browser, site, api):
    context = browser.new_context(base_url=site.url)
    sign_in(context.new_page())
    return context.storage_state()


@pytest.fixture
def editor(new_page, session):
    return lambda mural, **options: open_editor(new_page(storage_state=session, **VIEWPORT | options), mural)


@pytest.fixture
def blank(api):
    return api.mural(np.full((*SIZE[::-1], 3), 60, np.uint8))


def box(*edges):
    return block(*edges, SIZE)


def disc(radius):
    return np.hypot(*np.mgrid[-radius : radius + 1, -radius : radius + 1]) <= radius


def test_brush_and_eraser_are_exact_to_one_pixel(editor, api, blank):
    page = editor(blank)
    look_at(page, 512, 512, 12)
    stroke(page, (511.9, 512.1), size=1)
    assert np.argwhere(on_server(page, api, blank)).tolist() == [[512, 511]]
    page.keyboard.down("Shift")
    stroke(page, (520.5, 505.5), (530.5, 512.5))
    page.keyboard.up("Shift")
    assert np.array_equal(on_server(page, api, blank), box(511, 512, 531, 513))

    page.keyboard.press("e")
    stroke(page, (515.2, 512.7))
    holed = box(511, 512, 531, 513) & ~box(515, 512, 516, 513)
    assert np.array_equal(on_server(page, api, blank), holed)
    stroke(page, (505, 512), (535, 512), size=9)
    assert not on_server(page, api, blank).any()
    page.keyboard.press("Control+z")
    assert np.array_equal(on_server(page, api, blank), holed)
    press(page, "Redo")
    assert not on_server(page, api, blank).any()


def test_lasso_and_polygon_add_and_subtract_in_overlapping_classes(editor, api, blank):
    page = editor(blank)
    page.keyboard.press("l")
    stroke(page, (200, 100), (600, 100), (600, 300), (200, 300))
    page.keyboard.press("3")
    stroke(page, (300, 200), (650, 200), (650, 400), (300, 400))
    page.keyboard.press("Shift+L")
    page.keyboard.press("x")
    for corner in [(400, 250), (500, 250), (600, 450), (500, 350), (400, 350)]:
        stroke(page, corner)
        if corner == (600, 450):
            page.keyboard.press("Backspace")
    page.keyboard.press("Enter")
    assert np.array_equal(on_server(page, api, blank, "damage"), box(200, 100, 600, 300))
    assert np.array_equal(on_server(page, api, blank, "crack"), box(300, 200, 650, 400) & ~box(400, 250, 500, 350))


def test_the_wand_follows_its_tolerance_and_the_smart_brush_takes_only_the_crack(editor, api):
    pixels, line = wall(*SIZE), np.roll(crack(*SIZE), 130, 0) & box(200, 0, 400, 560)
    core, halo = box(208, 48, 304, 112), box(192, 32, 320, 128)
    flake = box(560, 96, 576, 112)
    pixels[halo], pixels[core | flake], pixels[line] = 205, 250, 10
    page = editor(mural := api.mural(pixels))
    page.keyboard.press("w")
    page.get_by_label("Expand").fill("0")
    stroke(page, (250, 80))
    until(lambda: np.array_equal(on_server(page, api, mural), core))
    page.get_by_label("Tolerance").fill("52")
    assert np.array_equal(on_server(page, api, mural), halo)
    press(page, "Undo")
    assert not on_server(page, api, mural).any()
    page.get_by_label("Only what touches the click").uncheck()
    stroke(page, (250, 80))
    until(lambda: np.array_equal(on_server(page, api, mural), halo | flake))
    press(page, "Undo")
    saved(page)

    page.keyboard.press("s")
    rough = [(x, line[:, x].argmax() + (6 if x % 20 else -4)) for x in [*range(200, 400, 10), 399]]
    stroke(page, *rough, size=40)
    until(lambda: on_server(page, api, mural).any())
    found = on_server(page, api, mural)
    assert (found & line).sum() / (found | line).sum() > 0.9


def test_clean_up_agrees_with_scipy(editor, api):
    mask = np.resize(random_mask(5), SIZE[::-1]) & box(0, 300, 700, 560) | box(400, 50, 600, 250) & ~box(
        450, 99, 550, 200
    )
    page = editor(mural := api.mural(wall(*SIZE), mask))
    labels = ndimage.label(mask, np.ones((3, 3)))[0]
    page.get_by_text("Clean up").click()
    page.get_by_label("By, px").fill("3")
    for button, expected in {
        "Grow": ndimage.binary_dilation(mask, disc(3)),
        "Shrink": ndimage.binary_erosion(mask, disc(3), border_value=1),
        "Fill holes": ndimage.binary_fill_holes(mask),
        "Remove specks": mask & (np.bincount(labels.ravel())[labels] > 12),
    }.items():
        press(page, button)
        assert (expected != mask).any() and np.array_equal(on_server(page, api, mural), expected), button
        press(page, "Undo")


@pytest.mark.parametrize("ratio", [1, 1.25, 2])
def test_the_screen_and_the_server_agree_pixel_for_pixel(editor, api, ratio):
    rng = np.random.default_rng(1)
    specks = rng.random(SIZE[::-1]) < 0.01
    page = editor(mural := api.mural(wall(*SIZE), specks), device_scale_factor=ratio)
    for scale in (0.35, 1, 2.7, 16):
        look_at(page, 505.3, 509.6, scale)
        # Drawn now, so that what is compared has been through both the full and the partial redraw.
        for key in "be":
            page.keyboard.press(key)
            stroke(page, *(505 + rng.uniform(-200, 200, (3, 2)) / max(scale, 4)), size=int(rng.integers(1, 12)))
        stored = on_server(page, api, mural)
        width, zoom, left, top, runs = page.evaluate(
            """async () => {
                await new Promise(requestAnimationFrame);
                const { viewer, overlay } = await import("/static/annotations/studio.js");
                const { width, height } = overlay.canvas, { data } = overlay.context.getImageData(0, 0, width, height);
                const image = viewer.world.getItemAt(0), point = (x) => new OpenSeadragon.Point(x, 0);
                const at = (x) => image.imageToViewerElementCoordinates(point(x)).times(devicePixelRatio);
                const flips = [];
                for (let i = 0, last = 0; i < width * height; last = data[4 * i++ + 3]) {
                    if (data[4 * i + 3] !== last) flips.push(i);
                }
                return [width, at(1).x - at(0).x, at(0).x, at(0).y, [...flips, width * height]];
            }"""
        )
        shown = np.repeat(np.arange(len(runs)) % 2 == 1, np.diff(runs, prepend=0)).reshape(-1, width)
        # Zoomed out, a screen pixel stands for a square of them, and shows if any is masked.
        step = 2 ** max(0, int(np.ceil(-np.log2(zoom) - 1e-6)))
        expected = np.pad(stored, [(0, -side % step) for side in stored.shape])
        expected = expected.reshape(len(expected) // step, step, -1, step).any((1, 3))
        xs, ys = (
            at + (np.arange(n) + 0.5) * step * zoom for at, n in zip((left, top), expected.shape[::-1], strict=True)
        )
        columns, rows = (xs >= 0) & (xs < width - 1), (ys >= 0) & (ys < len(shown) - 1)
        sampled = shown[np.ix_(ys[rows].astype(int), xs[columns].astype(int))]
        assert sampled.any() and np.array_equal(sampled, expected[np.ix_(rows, columns)]), scale


def test_the_paint_can_be_seen_under_the_mask(editor, api):
    page = editor(api.mural(np.full((*SIZE[::-1], 3), 60, np.uint8), box(200, 200, 500, 400)))

    def colour():
        x, y = on_screen(page, 350, 300)
        return screen(page)[int(y), int(x)].tolist()

    def rim():
        x, y = on_screen(page, 200, 300)
        return screen(page)[int(y), int(x) - 2 : int(x) + 3].max(0).tolist()

    page.get_by_label("Mask opacity").fill("1")
    until(lambda: colour() == [255, 45, 149])
    page.keyboard.down("q")
    assert colour() == [60] * 3
    page.keyboard.up("q")
    page.keyboard.press("o")
    until(lambda: colour() == [60] * 3)
    assert rim() == [255, 60, 149]
    page.get_by_text("Light and other photographs").click()
    page.get_by_label("Brightness").fill("2")
    assert colour() == [120] * 3


def test_a_pen_paints_with_pressure_while_fingers_pan_and_pinch(editor, api, blank):
    page = editor(blank, has_touch=True)
    device = page.context.new_cdp_session(page)
    page.get_by_label("Brush size").fill("40")

    def pen(kind, point, force):
        x, y = on_screen(page, *point)
        held = {"button": "left", "buttons": 1, "clickCount": 1, "pointerType": "pen", "force": force}
        device.send("Input.dispatchMouseEvent", {"type": f"mouse{kind}", "x": x, "y": y, **held})

    def fingers(*frames):
        for kind, xs in zip(["Start", *["Move"] * (len(frames) - 1), "End"], [*frames, []], strict=True):
            points = [{"x": x, "y": 400, "id": number} for number, x in enumerate(xs)]
            device.send("Input.dispatchTouchEvent", {"type": f"touch{kind}", "touchPoints": points})

    for step in [("Pressed", (200, 300), 0.1), ("Moved", (500, 300), 1), ("Released", (500, 300), 0)]:
        pen(*step)
    painted = on_server(page, api, blank)
    assert (painted[:, 200].sum(), painted[:, 500].sum()) == (4, 40)

    def span():
        return on_screen(page, 100, 0)[0] - on_screen(page, 0, 0)[0]

    before, width = on_screen(page, 0, 0), span()
    fingers([300], [340], [380])
    until(lambda: on_screen(page, 0, 0)[0] > before[0] + 30)
    fingers([380, 420], [340, 460], [300, 500])
    until(lambda: span() > 1.5 * width)
    assert np.array_equal(on_server(page, api, blank), painted)


def bar(page, y):
    """Paints the row and returns it."""
    stroke(page, (200.5, y + 0.5), (599.5, y + 0.5), size=1)
    return box(200, y, 600, y + 1)


def test_strokes_outlive_a_cut_network_and_a_reload(editor, api, blank):
    page = editor(blank)
    page.on("dialog", lambda dialog: dialog.accept())
    expected = bar(page, 100)
    saved(page)
    page.context.set_offline(True)
    expected |= bar(page, 120) | bar(page, 140)
    expect(page.locator("#save-state")).to_contain_text("2 strokes wait in this browser")
    page.route("**/edits/*", lambda route: route.abort())
    page.context.set_offline(False)
    page.reload()
    editor_ready(page)
    expected |= bar(page, 160)
    expect(page.locator("#save-state")).to_contain_text("3 strokes wait")
    page.unroute("**/edits/*")
    assert np.array_equal(on_server(page, api, blank), expected)


def test_strokes_outlive_an_expired_login(editor, api, blank):
    page = editor(blank)
    page.mouse.move(*on_screen(page, 200.5, 100.5))
    page.get_by_label("Brush size").fill("1")
    page.mouse.down()
    page.context.clear_cookies(name="muralsite_session")
    page.mouse.move(*on_screen(page, 599.5, 100.5))
    page.mouse.up()
    expect(page.locator("#save-state")).to_contain_text("signed out")
    expected = box(200, 100, 600, 101) | bar(page, 120)
    with page.context.expect_page() as opened:
        page.get_by_role("link", name="Sign in").click()
    sign_in(opened.value)
    assert np.array_equal(on_server(page, api, blank), expected)


def in_browser(page):
    return page.evaluate("import('/static/annotations/studio.js').then(({mask}) => mask.around('damage', mask.frame))")


def test_a_reload_in_the_middle_of_a_save_applies_the_stroke_once(editor, api, blank):
    page, arrived = editor(blank), []
    page.on("dialog", lambda dialog: dialog.accept())
    # The server gets the edit, but its answer never comes back.
    page.route("**/edits/*", lambda route: arrived.append(route.fetch()), times=1)
    line = bar(page, 100)
    until(lambda: page.wait_for_timeout(20) or arrived)
    erase = {"layer": "damage", "value": False, "runs": [100, 200, 50]}
    api.make(f"murals/{blank['id']}/mask/edits/", id="0" * 32, changes=[erase])
    page.reload()
    editor_ready(page)
    expected = line & ~box(200, 100, 250, 101)
    assert np.array_equal(on_server(page, api, blank), expected) and in_browser(page) == runs_of(expected)


def test_two_tabs_paint_one_tile_and_each_sees_both(editor, api, blank):
    first = editor(blank)
    second = open_editor(first.context.new_page(), blank)
    expected = np.any([bar(page, 100 + 9 * n) for n, page in enumerate([first, second] * 3)], 0)
    # Undo takes back one's own stroke, not the latest.
    first.keyboard.press("Control+z")
    expected[136] = False
    saved(first)
    assert np.array_equal(on_server(second, api, blank), expected)
    until(lambda: in_browser(first) == in_browser(second) == runs_of(expected))


def test_one_key_previews_the_fill(editor, api):
    pixels = np.full((*SIZE[::-1], 3), 60, np.uint8)
    pixels[295:305, 300:400] = 240
    page = editor(api.mural(pixels))
    page.keyboard.press("p")
    expect(page.locator("#preview-state")).to_contain_text("nothing in view is masked")
    stroke(page, (295, 300), (405, 300), size=20)
    expect(page.locator("#preview-state")).to_contain_text("Hold Q")
    x, y = map(int, on_screen(page, 350, 300))
    assert np.abs(screen(page)[y, x] - 60).max() < 12
    page.keyboard.down("q")
    assert screen(page)[y, x].min() > 230


def test_a_line_drawn_across_a_loss_is_found_in_the_result(editor, api, shoot):
    size = (320, 240)
    loss, contour = block(120, 80, 200, 160, size), block(0, 39, 320, 42, size)
    pixels = np.where(contour[..., None], 50, (190, 150, 100)) + np.random.default_rng(0).normal(0, 3, (240, 320, 1))
    mural = api.mural(np.where(loss[..., None], 240, pixels).astype(np.uint8), loss)
    page = editor(mural)

    def lines():
        saved(page)
        return stored_mask(api.get(f"murals/{mural['id']}/mask/?lines=true").json(), *size, "_lines")

    def shown(x, y):
        left, top = on_screen(page, x, y)
        return screen(page)[int(top), int(left)]

    page.keyboard.press("n")
    expect(page.locator("#found")).to_be_visible()
    assert shown(60.5, 40.5).tolist() == [80, 255, 200]
    stroke(page, (20.5, 200.5), (60.5, 200.5))
    expect(page.locator("#remark")).to_contain_text("only inside damage")
    page.keyboard.press("Control+z")
    page.context.set_offline(True)
    stroke(page, (110.5, 120.5), (210.5, 120.5))
    stroke(page, (160.5, 130.5), (160.5, 155.5))
    expect(page.locator("#save-state")).to_contain_text("wait in this browser")
    page.context.set_offline(False)
    assert lines()[140, 160] and shown(140.5, 120.5).tolist() == [0, 51, 255]
    shoot(page, "lines")
    page.keyboard.press("x")
    stroke(page, (160, 130), (160, 156), size=10)
    assert np.array_equal(lines(), block(109, 119, 212, 122, size))
    assert np.array_equal(stored_mask(api.get(f"murals/{mural['id']}/mask/").json(), *size), loss)

    page.keyboard.press("p")
    expect(page.locator("#preview-state")).to_contain_text("Hold Q")
    assert shown(160.5, 120.5)[0] < shown(160.5, 140.5)[0] - 50
    shoot(page, "lines-preview")
    press(page, "Restore…")
    page.get_by_label("Telea").check()
    expect(page.get_by_text("cannot follow the drawn lines")).to_be_visible()
    page.locator("[name=method][value=auto]").check()
    expect(page.get_by_text("This method follows the drawn lines")).to_be_visible()
    shoot(page, "lines-restore")
    press(page, "Restore")
    expect(page.get_by_text("Follows drawn lines")).to_be_visible()
    [made] = api.get(f"restorations/?mural={mural['id']}").json()["results"]
    red = pixels_of(api.get(f"restorations/{made['id']}/download/").content)[80:160, 120:200, 0].astype(int)
    assert made["line_pixels"] == 3 * 80 and (np.abs(red.argmin(0) - 40) <= 1).all()
    assert red[40].mean() < np.median(red) - 50


def test_a_team_assigns_comments_reviews_and_reverts(editor, api, blank, shoot):
    page = editor(blank)
    page.on("dialog", lambda dialog: dialog.accept())
    page.goto(f"/collections/{blank['collection']}/work/")
    page.get_by_label("Every mural").check()
    page.get_by_label("admin", exact=True).check()
    press(page, "Assign")
    page.get_by_role("link", name="Next").click()
    editor_ready(page)
    first = bar(page, 100)
    press(page, "Review…")
    press(page, "Approve")
    expect(page.locator("#status")).to_contain_text("Approved")
    stroke(page, (300, 300), (400, 300), size=30)
    expect(page.locator("#status")).to_contain_text("Draft")

    page.keyboard.press("c")
    stroke(page, (350.5, 200.5))
    page.get_by_label("Your comment").fill("Is this a repair?")
    press(page, "Pin")
    pin = page.locator("#pins").get_by_title("Is this a repair?").bounding_box()
    assert [pin["x"], pin["y"] + pin["height"]] == pytest.approx(on_screen(page, 350.5, 200.5), abs=1)

    page.get_by_text("History").click()
    press(page, "Since then")
    x, y = map(int, on_screen(page, 350, 300))
    until(lambda: screen(page)[y, x, 1] > 140)
    shoot(page, "editor-difference")
    press(page, "Revert")
    until(lambda: in_browser(page) == runs_of(first))


def test_import_shows_coverage_and_the_report_measures_it(editor, api, blank, tmp_path, shoot):
    page = editor(blank)
    page.keyboard.press("i")
    stroke(page, (200, 100), (600, 100))
    page.get_by_label("in centimetres").fill("40")
    press(page, "Set")
    expect(page.locator("#scale-bar")).to_have_text("10 cm")

    page.goto(f"/murals/{blank['id']}/")
    page.get_by_text("Mask and condition").click()
    press(page, "Export…")
    press(page, "Export")
    expect(page.locator("#export")).to_contain_text("nothing to export")
    press(page, "Cancel")
    press(page, "Import…")
    page.get_by_label("Mask file").set_input_files(save(tmp_path / "mask.png", ~box(0, 0, 70, 560)))
    expect(page.locator("#coverage")).to_contain_text("covers 90.00%")
    shoot(page, "import")
    page.get_by_label("Invert").check()
    expect(page.locator("#coverage")).to_contain_text("covers 10.00%")
    press(page, "Import")
    editor_ready(page)

    page.goto(f"/collections/{blank['collection']}/")
    press(page, "Export…")
    page.get_by_label("Format").select_option("coco")
    with page.expect_download() as download:
        press(page, "Export")
    assert download.value.suggested_filename == "Cave-coco.json"
    page.get_by_role("link", name="Damage classes").click()
    page.wait_for_url("**/classes/")
    with page.expect_response(re.compile("/api/classes/")):
        page.get_by_label("Treatment").first.select_option("recorded")
    page.goto(f"/murals/{blank['id']}/condition/")
    expect(page.get_by_role("row", name=re.compile(r"Damage only recorded 39[12]\.\d\d cm²"))).to_be_visible()
    assert page.get_by_alt_text("Map of the damage").evaluate("image => image.decode().then(() => image.width)") > 0


def test_another_photograph_is_aligned_and_faded_in(editor, api, blank, tmp_path, shoot):
    page = editor(blank)
    page.get_by_text("Light and other photographs").click()
    press(page, "Attach a photograph…")
    page.get_by_label("Other photograph").set_input_files(save(tmp_path / "ir.png", np.full((280, 350), 200, np.uint8)))
    press(page, "Attach")
    expect(page.locator(".picture:not([aria-busy])")).to_have_count(2)
    for side in page.locator(".picture").all():
        for x, y in [(100, 200), (450, 200), (450, 450), (100, 450)]:
            side.click(position={"x": x, "y": y})
    shoot(page, "align")
    press(page, "Align")
    editor_ready(page)
    x, y = map(int, on_screen(page, 350, 300))
    until(lambda: abs(screen(page)[y, x, 0] - 130) < 4)


def test_suggestions_are_accepted_rejected_and_refined_and_mask_nothing_by_themselves(editor, api, shoot):
    picture, damage = flaked(size=SIZE)
    mural = api.mural(picture)
    page, route = editor(mural), f"murals/{mural['id']}/"

    def fetched(path, layer=None):
        return stored_mask(api.get(route + path).json(), *SIZE, layer)

    def shows(generation):
        expect(page.locator("#suggestions")).to_have_attribute("data-generation", str(generation))

    page.keyboard.press("a")
    shows(1)
    shoot(page, "suggestions")
    proposed = fetched("suggestions/tiles/")
    assert proposed[damage].mean() > 0.8 and not on_server(page, api, mural).any()
    labels, _count = ndimage.label(proposed, np.ones((3, 3)))
    first, second = (labels == label for label in np.bincount(labels.ravel())[1:].argsort()[::-1][:2] + 1)

    def heart(piece):
        return np.unravel_index(ndimage.distance_transform_edt(np.pad(piece, 1))[1:-1, 1:-1].argmax(), piece.shape)[
            ::-1
        ]

    stroke(page, heart(first))
    assert np.array_equal(on_server(page, api, mural), first)
    page.keyboard.press("x")
    stroke(page, heart(second))
    until(lambda: np.array_equal(fetched("suggestions/marks/", "@rejected"), second))
    page.keyboard.press("Control+z")
    until(lambda: not fetched("suggestions/marks/").any())
    page.keyboard.press("Control+Shift+z")
    page.keyboard.press("x")
    stroke(page, (10, 10), (300, 10), (300, 490), (10, 490))
    assert np.array_equal(on_server(page, api, mural), first | (proposed & ~second & box(10, 10, 300, 490)))

    page.keyboard.press("t")
    stroke(page, heart(first), size=5)
    shows(2)
    shoot(page, "suggestions-refined")
    page.keyboard.press("Control+z")
    shows(3)
    page.reload()
    editor_ready(page)
    before = on_server(page, api, mural)
    page.keyboard.press("m")
    page.get_by_label("Sensitivity").fill("7")
    shows(3)
    press(page, "Accept all")
    page.keyboard.press("Control+z")
    assert np.array_equal(on_server(page, api, mural), before)
    page.keyboard.press("Control+Shift+z")
    accepted = on_server(page, api, mural)
    assert np.array_equal(accepted, fetched("suggestions/tiles/?sensitivity=7") & ~second)
    expect(page.locator("#proposal-state")).to_contain_text("Nothing more")

    # An erasure that is undone leaves the record as it was, and the brush adds nothing to it.
    page.keyboard.press("e")
    page.get_by_label("Erase from every class shown").check()
    stroke(page, heart(first), size=9)
    page.keyboard.press("Control+z")
    page.keyboard.press("b")
    stroke(page, heart(second))
    saved(page)
    api.make(route + "mask/revisions/")
    assert np.array_equal(fetched("mask/revisions/1/suggested/"), accepted)
