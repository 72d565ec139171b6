"""Driving the editor as a hand would, and reading back what the server stored."""

import base64
import io

import numpy as np
from PIL import Image
from playwright.sync_api import expect

from annotations.bits import unpack
from tests.support.pages import press
from tests.support.site import PASSWORD


def on_screen(page, x, y):
    """Where the photograph's point (x, y) is drawn, by the transform that the overlay last used."""
    return page.evaluate(
        """([x, y]) => {
            const canvas = document.querySelector("#overlay"), frame = canvas.getBoundingClientRect();
            const point = canvas.getContext("2d").getTransform().transformPoint({x, y});
            return [frame.left + point.x / devicePixelRatio, frame.top + point.y / devicePixelRatio];
        }""",
        [float(x), float(y)],
    )


def sign_in(page):
    page.goto("/sign-in/")
    page.get_by_label("Username").fill("admin")
    page.get_by_label("Password").fill(PASSWORD)
    press(page, "Sign in")
    page.wait_for_url("/")
    page.close()


def editor_ready(page):
    page.wait_for_selector("#stage[data-ready] #viewer:not([aria-busy])")


def open_editor(page, mural, query=""):
    """Without loading the preview's model, which costs a worker seconds."""
    page.route("**/api/previews/warm/", lambda route: route.abort())
    page.goto(f"/murals/{mural['id']}/mask/{query}")
    editor_ready(page)
    return page


def look_at(page, x, y, scale):
    """Centre the view on a point, with one of the photograph's pixels `scale` CSS pixels wide."""
    page.evaluate(
        """async ([x, y, scale]) => {
            const { viewer, source } = await import("/static/annotations/studio.js");
            viewer.viewport.zoomTo(viewer.world.getItemAt(0).imageToViewportZoom(scale), undefined, true);
            viewer.viewport.panTo(new OpenSeadragon.Point(x / source.width, y / source.width), true);
            viewer.forceRedraw();
            await new Promise((drawn) => viewer.addOnceHandler("update-viewport", drawn));
        }""",
        [x, y, scale],
    )


def on_server(page, api, mural, layer=None):
    saved(page)
    return stored_mask(api.get(f"murals/{mural['id']}/mask/").json(), mural["width"], mural["height"], layer)


def stroke(page, *points, size=None):
    if size:
        page.get_by_label("Brush size").fill(str(size))
    page.mouse.move(*on_screen(page, *points[0]))
    page.mouse.down()
    for point in points[1:]:
        page.mouse.move(*on_screen(page, *point))
    page.mouse.up()


def saved(page):
    expect(page.locator("#save-state")).to_have_text("Saved")


def stored_mask(draft, width, height, layer=None):
    """From the API's answer for a draft."""
    mask = np.zeros((height + 512, width + 512), bool)
    for tile in draft["tiles"]:
        if layer in (None, tile["layer"]):
            top, left = 512 * tile["row"], 512 * tile["column"]
            mask[top : top + 512, left : left + 512] |= unpack(base64.b64decode(tile["bits"]))
    assert not mask[height:].any() and not mask[:, width:].any()
    return mask[:height, :width]


def screen(page):
    return np.asarray(Image.open(io.BytesIO(page.screenshot())).convert("RGB")).astype(int)


def draft_of(client, mural, layer=None, query=""):
    """Through a test client."""
    return stored_mask(client.get(f"/api/murals/{mural.pk}/mask/{query}").json(), mural.width, mural.height, layer)


def block(left, top, right, bottom, size=(200, 150)):
    mask = np.zeros(size[::-1], bool)
    mask[top:bottom, left:right] = True
    return mask


def random_mask(seed, most=700):
    """Blobs with islands, or noise, of any size from one pixel up, often touching the edges. Never empty."""
    rng = np.random.default_rng(seed)
    height, width = rng.integers(1, rng.choice([6, 80, most], p=[0.2, 0.4, 0.4]), 2)
    grain = rng.choice([1, 5, 40]) if height * width < 10_000 else rng.choice([9, 70])
    coarse = rng.random((height // grain + 1, width // grain + 1)) < rng.choice([0.05, 0.5, 0.95])
    mask = coarse.repeat(grain, 0).repeat(grain, 1)[:height, :width] ^ (rng.random((height, width)) < 0.002)
    mask[rng.integers(height), rng.integers(width)] = True
    return mask
