"""The editor on a 500 MP photograph with 5,000 strokes, in headless Chromium with no GPU, against the real `up`.

    python benchmarks/editor.py [--folder DIR]

The first run paints the photograph and builds its tiles in DIR, which takes some minutes; later runs reuse them.
Linux only, since memory is read from /proc.
"""

import argparse
import json
import re
import shutil
import statistics
import sys
import tempfile
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pyvips
from playwright.sync_api import Browser, Page, sync_playwright

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from tests.support.editing import editor_ready, look_at, open_editor, saved, sign_in
from tests.support.pictures import wall
from tests.support.site import Api, Site

WIDTH, HEIGHT, STROKES = 25_000, 20_000, 5_000
CLASSES = ["damage", "peeling", "crack", "mould", "wrinkle", "lacuna"]
CENTRE = WIDTH / 2, HEIGHT / 2

# Pointer events from inside the page, one on each frame, so that the driver's own pace is not what is measured.
PAINT = """async ([strokes, frames, shift]) => {
    const stage = document.querySelector("#stage"), target = document.querySelector("#viewer canvas");
    stage.setPointerCapture = () => {};
    const gaps = [], costs = [];
    for (let n = 0; n < strokes; n++) {
        let cost = 0, before = await new Promise(requestAnimationFrame);
        for (let i = 0; i <= frames; i++) {
            const type = i === 0 ? "pointerdown" : i === frames ? "pointerup" : "pointermove";
            const place = { clientX: 150 + 12 * i, clientY: 160 + shift + 62 * n + 18 * Math.sin(i / 4) };
            const event = new PointerEvent(type, { ...place, bubbles: true, pointerId: 1, pointerType: "mouse", buttons: 1 });
            const started = performance.now();
            target.dispatchEvent(event);
            cost += performance.now() - started;
            const now = await new Promise(requestAnimationFrame);
            gaps.push(now - before);
            before = now;
        }
        costs.push(cost);
    }
    return { gaps, costs };
}"""


def scribble(rng: np.random.Generator) -> list[int]:
    """The runs of a wandering stroke about 400 px long and 4 to 60 px wide, anywhere on the wall."""
    heading = rng.uniform(0, 2 * np.pi) + rng.normal(0, 0.06, 200).cumsum()
    path = rng.uniform(450, [WIDTH - 450, HEIGHT - 450]) + 2 * np.stack([np.cos(heading), np.sin(heading)], 1).cumsum(0)
    (x, y), radius = path.round().astype(int).T, rng.integers(2, 31)
    dy = np.arange(-radius, radius + 1)[:, None]
    reach = np.sqrt(radius**2 - dy**2).astype(int)
    rows, starts, ends = (each.ravel() for each in (y + dy, x - reach, x + reach + 1))
    # Dabs on one row are merged here, or the request would be a hundred times the stroke.
    order = np.lexsort((starts, rows))
    starts, ends = (rows * WIDTH + starts)[order], np.maximum.accumulate((rows * WIDTH + ends)[order])
    first = np.r_[True, starts[1:] > ends[:-1]]
    starts, ends = starts[first], ends[np.r_[first[1:], True]]
    return np.stack([*np.divmod(starts, WIDTH), ends - starts], 1).ravel().tolist()


def prepare(site: Site, notes: Path) -> None:
    api, photograph = site.administrator(), site.folder / "wall.jpg"
    patch = pyvips.Image.new_from_array(wall(2500, 2000), interpretation="srgb")
    patch.replicate(WIDTH // 2500, HEIGHT // 2000).jpegsave(str(photograph), Q=80)
    collection = api.make("collections/", name="Benchmark")["id"]
    with photograph.open("rb") as file:
        [mural] = api.post(f"collections/{collection}/upload/", files={"file": file}).json()["added"]
    while (state := api.job(mural["job"])["state"]) in ("queued", "running"):
        time.sleep(1)
    assert state == "done", site.output
    rng = np.random.default_rng(0)
    for _batch in range(STROKES // 200):
        changes = [{"layer": rng.choice(CLASSES), "value": True, "runs": scribble(rng)} for _stroke in range(200)]
        api.make(f"murals/{mural['id']}/mask/edits/", id=str(uuid.uuid4()), changes=changes)
    # The same photograph with nothing painted, for stroke 1.
    [empty] = api.make("assignments/", murals=[mural["id"]], users=["admin"], independent=True)
    [main, _own] = api.get(f"murals/{mural['id']}/mask/sets/").json()
    known = {"mural": mural, "empty": empty["mask"]["id"], "full": main["id"], "token": api.headers["Authorization"]}
    notes.write_text(json.dumps(known))


@contextmanager
def undoing(page: Page) -> Iterator[None]:
    """Leaves the mask as it was, for the next run."""
    yield
    while page.locator("#undo").is_enabled():
        page.keyboard.press("Control+z")
    saved(page)


def paint(page: Page, label: str, scale: float) -> None:
    look_at(page, *CENTRE, scale)
    page.get_by_label("Brush size").fill(str(round(20 / scale)))
    page.wait_for_timeout(1500)
    with undoing(page):
        page.evaluate(PAINT, [1, 60, 520])
    sent = []

    def note(request) -> None:
        if "/edits/" in request.url:
            sent.append(request)

    with undoing(page):
        page.on("request", note)
        result = page.evaluate(PAINT, [6, 60, 0])
        saved(page)
        page.remove_listener("request", note)
    size = statistics.median(len(request.post_data) for request in sent) / 1000
    answer = statistics.median(request.timing["responseEnd"] for request in sent)
    print(
        f"{label}: {1000 / statistics.mean(result['gaps']):.1f} fps, {statistics.median(result['costs']):.1f} ms of"
        f" script a stroke; a save is {size:.1f} kB and takes {answer:.0f} ms"
    )


def peak_megabytes(browser: Browser) -> float:
    processes = browser.new_browser_cdp_session().send("SystemInfo.getProcessInfo")["processInfo"]
    statuses = [Path(f"/proc/{each['id']}/status").read_text() for each in processes if each["type"] == "renderer"]
    return max(int(re.findall(r"VmHWM:\s+(\d+)", status)[0]) for status in statuses) * 1024 / 1e6


def preview(page: Page) -> float:
    page.locator("#viewer canvas").first.evaluate("canvas => canvas.parentElement.focus()")
    started = time.perf_counter()
    page.keyboard.press("p")
    page.wait_for_function("() => ['shown', 'empty'].includes(document.querySelector('#stage').dataset.preview)")
    seconds = time.perf_counter() - started
    page.keyboard.press("p")
    return seconds


def measure(site: Site, known: dict, browser: Browser) -> None:
    api = Api(base_url=f"{site.url}/api/", headers={"Authorization": known["token"]}, timeout=120)
    api.ended(api.make("previews/warm/", mask=known["full"]))
    context = browser.new_context(base_url=site.url, viewport={"width": 1440, "height": 900})
    sign_in(context.new_page())
    page, openings = context.new_page(), []
    for _opening in range(3):
        started = time.perf_counter()
        page.goto(f"/murals/{known['mural']['id']}/mask/?set={known['full']}", wait_until="commit")
        editor_ready(page)
        openings.append(time.perf_counter() - started)
    print(f"Opens, ready to paint, in {openings[0]:.2f} s; again in {statistics.mean(openings[1:]):.2f} s")
    paint(open_editor(page, known["mural"], f"?set={known['empty']}"), "Stroke 1, at 100%", 1)
    paint(open_editor(page, known["mural"], f"?set={known['full']}"), f"Stroke {STROKES:,}, at 100%", 1)
    paint(page, f"Stroke {STROKES:,}, whole wall in view, 500 px brush", 0.04)
    rng, seconds = np.random.default_rng(0), []
    for scale in (0.1, 0.25, 0.5, 1, 1, 1, 0.5):
        look_at(page, *rng.uniform(2000, 18_000, 2), scale)
        page.wait_for_timeout(700)
        seconds.append(preview(page))
    print(f"Preview, in {len(seconds)} views: median {statistics.median(seconds):.2f} s, slowest {max(seconds):.2f} s")
    print(f"The tab's peak resident memory: {peak_megabytes(browser):.0f} MB")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--folder", type=Path, default=Path(tempfile.gettempdir(), "muralsite-editor-benchmark"))
    folder = parser.parse_args().folder.resolve()
    notes, site = folder / "prepared.json", Site(folder, {"MURALSITE_LEASE_SECONDS": "60"})
    if not notes.exists() and (folder / "data").exists():
        sys.exit(f"{folder} holds an unfinished preparation. Delete it, or give another --folder.")
    folder.mkdir(parents=True, exist_ok=True)
    site.start()
    try:
        if not notes.exists():
            prepare(site, notes)
        with sync_playwright() as playwright:
            browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=["--disable-gpu"])
            measure(site, json.loads(notes.read_text()), browser)
    finally:
        site.stop()


if __name__ == "__main__":
    main()
