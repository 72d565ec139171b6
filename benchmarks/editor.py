"""The editor on a 500 MP photograph with 5,000 strokes, in headless Chromium with no GPU, against the real `up`.

    python benchmarks/editor.py [--folder DIR] [--only opening|painting|roaming|preview]

The first run paints the photograph and builds its tiles in DIR, which takes some minutes; later runs reuse them.
Linux only, since memory is read from /proc.
"""

import argparse
import json
import os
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

from tests.support.editing import look_at, open_editor, saved, sign_in
from tests.support.pictures import wall
from tests.support.site import Api, Site, until

WIDTH, HEIGHT, STROKES = 25_000, 20_000, 5_000
CLASSES = ["damage", "peeling", "crack", "mould", "wrinkle", "lacuna"]
CENTRE = WIDTH / 2, HEIGHT / 2

# Pointer events from inside the page, one on each frame, so that the driver's own pace is not what is measured.
PAINT = """async ([strokes, frames, shift]) => {
    const stage = document.querySelector("#stage"), target = document.querySelector("#viewer canvas");
    stage.setPointerCapture = () => {};
    const gaps = [];
    for (let n = 0; n < strokes; n++) {
        let before = await new Promise(requestAnimationFrame);
        for (let i = 0; i <= frames; i++) {
            const type = i === 0 ? "pointerdown" : i === frames ? "pointerup" : "pointermove";
            const place = { clientX: 150 + 12 * i, clientY: 160 + shift + 62 * n + 18 * Math.sin(i / 4) };
            const event = new PointerEvent(type, { ...place, bubbles: true, pointerId: 1, buttons: 1 });
            target.dispatchEvent(event);
            const now = await new Promise(requestAnimationFrame);
            gaps.push(now - before);
            before = now;
        }
    }
    return gaps;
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
    sent, meter = [], page.context.new_cdp_session(page)
    meter.send("Performance.enable", {"timeDomain": "threadTicks"})

    def busy() -> float:
        return next(
            each["value"] for each in meter.send("Performance.getMetrics")["metrics"] if each["name"] == "TaskDuration"
        )

    def note(request) -> None:
        if "/edits/" in request.url:
            sent.append(request)

    with undoing(page):
        page.on("request", note)
        before, gaps = busy(), page.evaluate(PAINT, [6, 60, 0])
        cost = 1000 * (busy() - before) / 6
        saved(page)
        page.remove_listener("request", note)
    size = statistics.median(len(request.post_data) for request in sent) / 1000
    answer = statistics.median(request.timing["responseEnd"] for request in sent)
    print(
        f"{label}: {1000 / statistics.mean(gaps):.1f} fps, {cost:.0f} ms of the page's thread for a"
        f" one-second stroke; a save is {size:.1f} kB and takes {answer:.0f} ms"
    )


def browser_processes(browser: Browser) -> list[dict]:
    return browser.new_browser_cdp_session().send("SystemInfo.getProcessInfo")["processInfo"]


def peak_megabytes(browser: Browser) -> float:
    tabs = [each["id"] for each in browser_processes(browser) if each["type"] == "renderer"]
    return (
        max(int(re.findall(r"VmHWM:\s+(\d+)", Path(f"/proc/{tab}/status").read_text())[0]) for tab in tabs) * 1024 / 1e6
    )


@contextmanager
def timed(site: Site, page: Page, times: list[tuple[float, float]]) -> Iterator[None]:
    """Notes the wall time, and the CPU time of browser and server together, which a busy machine hardly changes."""

    def cpu() -> float:
        stats = [Path(f"/proc/{site.pid(child)}/stat").read_text().split() for child in ("web", "cpu worker")]
        server = sum(int(stat[13]) + int(stat[14]) for stat in stats) / os.sysconf("SC_CLK_TCK")
        return server + sum(each["cpuTime"] for each in browser_processes(page.context.browser))

    used, started = cpu(), time.perf_counter()
    yield
    times.append((time.perf_counter() - started, cpu() - used))


def opening(site: Site, known: dict, page: Page) -> None:
    times: list[tuple[float, float]] = []
    for _opening in range(4):
        page.goto("/")
        with timed(site, page, times):
            page.goto(f"/murals/{known['mural']['id']}/mask/?set={known['full']}", wait_until="commit")
            # Polled on each frame, where Playwright's selectors would back off to half a second.
            page.wait_for_function("() => document.querySelector('#stage[data-ready] #viewer:not([aria-busy])')")
            page.evaluate("new Promise(requestAnimationFrame)")
    for label, (seconds, cpu) in {"with nothing cached": times[0], "again": np.median(times[1:], 0)}.items():
        print(f"Opens {label}, with the mask drawn, in {seconds:.2f} s ({cpu:.2f} s of CPU)")


def painting(site: Site, known: dict, page: Page) -> None:
    paint(open_editor(page, known["mural"], f"?set={known['empty']}"), "Stroke 1, at 100%", 1)
    paint(open_editor(page, known["mural"], f"?set={known['full']}"), f"Stroke {STROKES:,}, at 100%", 1)
    paint(page, f"Stroke {STROKES:,}, whole wall in view, 500 px brush", 0.04)


def roaming(site: Site, known: dict, page: Page) -> None:
    """Fills every cache, for the sake of the memory figure."""
    open_editor(page, known["mural"], f"?set={known['full']}")
    rng = np.random.default_rng(0)
    for scale in [0.1, 0.25, 0.5, 1, 4] * 8:
        look_at(page, *rng.uniform(2000, 18_000, 2), scale)
        page.wait_for_timeout(800)


def preview(site: Site, known: dict, page: Page) -> None:
    api = Api(base_url=f"{site.url}/api/", headers={"Authorization": known["token"]}, timeout=120)
    api.ended(api.make("previews/warm/", mask=known["full"]))
    open_editor(page, known["mural"], f"?set={known['full']}")
    long = api.make("restorations/", mural=known["mural"]["id"])
    until(lambda: api.job(long["job"])["state"] != "queued")
    rng, times = np.random.default_rng(0), list[tuple[float, float]]()
    for scale in (0.1, 0.25, 0.5, 1, 1, 1, 2):
        look_at(page, *rng.uniform(2000, 18_000, 2), scale)
        page.wait_for_timeout(1500)
        with timed(site, page, times):
            page.keyboard.press("p")
            page.wait_for_function("() => document.querySelector('#stage').dataset.preview === 'shown'")
            page.keyboard.press("p")
    assert api.job(long["job"])["state"] == "running", "The restoration was to run throughout."
    api.delete(f"restorations/{long['id']}/")
    for label, (seconds, cpu) in {"median": np.median(times, 0), "slowest": np.max(times, 0)}.items():
        print(f"Preview during a restoration, {label} of {len(times)} views: {seconds:.2f} s ({cpu:.2f} s of CPU)")


PARTS = {"opening": opening, "painting": painting, "roaming": roaming, "preview": preview}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--folder", type=Path, default=Path(tempfile.gettempdir(), "muralsite-editor-benchmark"))
    parser.add_argument("--only", choices=PARTS)
    options = parser.parse_args()
    folder = options.folder.resolve()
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
            context = browser.new_context(base_url=site.url, viewport={"width": 1440, "height": 900})
            sign_in(context.new_page())
            page = context.new_page()
            for part in [options.only] if options.only else PARTS:
                PARTS[part](site, json.loads(notes.read_text()), page)
            print(f"The tab's peak resident memory: {peak_megabytes(browser):.0f} MB")
    finally:
        site.stop()


if __name__ == "__main__":
    main()
