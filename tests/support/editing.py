"""Driving the editor as a hand would, and reading back what the server stored."""

import base64
import io

import numpy as np
from PIL import Image
from playwright.sync_api import expect

from annotations.bits import unpack


def on_screen(page, x, y):
    """Where the photograph's point (x, y) is drawn, by the transform that the overlay last used."""
    return page.evaluate(
        """([x, y]) => {
            const canvas = document.querySelector("#overlay"), frame = canvas.getBoundingClientRect();
            const point = canvas.getContext("2d").getTransform().transformPoint({x, y});
            return [frame.left + point.x / devicePixelRatio, frame.top + point.y / devicePixelRatio];
        }""",
        [x, y],
    )


def editor_ready(page):
    page.wait_for_selector("#stage[data-ready] #viewer:not([aria-busy])")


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
