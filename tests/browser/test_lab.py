import zipfile

import numpy as np
import pytest
from playwright.sync_api import expect

from tests.support.pages import press
from tests.support.pictures import crack, save, wall
from tests.support.site import running_site


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """Where LPIPS cannot get its weights."""
    folder = tmp_path_factory.mktemp("site")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("HF_HUB_CACHE", str(folder / "hub"))
        patch.setenv("HF_HUB_OFFLINE", "1")
        with running_site(folder) as running:
            yield running


def test_a_sample_damages_a_copy_whose_outside_result_is_scored_against_the_truth(api, signed_in, shoot, tmp_path):
    mural, page = api.mural(wall(400, 300)), signed_in()
    page.goto(f"/collections/{mural['collection']}/")
    page.get_by_role("link", name="Open the laboratory").click()
    page.wait_for_load_state()
    shoot(page, "lab-empty")
    press(page, "Add a sample…")
    page.get_by_label("It shows").select_option("crack")
    sample = save(tmp_path / "fissure.png", np.where(crack(), 40, 200).astype(np.uint8))
    page.get_by_label("Photograph of damage").set_input_files(sample)
    press(page, "Add")
    expect(page.locator("#samples img")).to_have_count(1)
    shoot(page, "lab-sample")

    page.goto(f"/murals/{mural['id']}/")
    page.get_by_text("Laboratory").click()
    page.get_by_role("link", name="Simulate damage").click()
    expect(page.get_by_role("status")).to_have_text("Simulated: 10.0% damaged")
    page.locator("[name=damage]").select_option("crack")
    page.locator("[name=sample]").select_option(label="fissure.png")
    page.get_by_label("Darker than grey").fill("5")
    page.keyboard.press("Tab")
    expect(page.locator("#recipe .error")).to_contain_text("No crack was found")
    shoot(page, "lab-preview-error")
    page.get_by_label("Darker than grey").fill("100")
    page.keyboard.press("Tab")
    expect(page.get_by_role("status")).to_contain_text("damaged")
    shoot(page, "lab-preview")
    press(page, "Make a damaged copy")

    expect(page.get_by_role("heading", name="wall (simulated cracks, seed 0)")).to_be_visible()
    page.get_by_text("Laboratory").click()
    press(page, "Add a result made elsewhere…")
    shoot(page, "lab-outside")
    page.get_by_label("Name in tables and studies").fill("Conservator")
    page.get_by_label("Restored picture").set_input_files(save(tmp_path / "by-hand.png", wall(400, 300) + 3))
    press(page, "Add the result")
    expect(page.get_by_role("note")).to_contain_text("outside the mask")
    page.get_by_text("Inside the damage alone").click()
    # Three levels out at every damaged pixel.
    expect(page.get_by_role("row", name="PSNR").last).to_contain_text(f"{20 * np.log10(255 / 3):.2f}")
    expect(page.get_by_text("LPIPS is not installed")).to_be_visible()
    page.get_by_role("heading", level=1).scroll_into_view_if_needed()
    shoot(page, "lab-copy")


def test_an_experiment_a_report_and_a_data_set_run_on_the_workers(api, signed_in, shoot, tmp_path):
    collection, page = api.mural(wall(), crack())["collection"], signed_in()
    api.mural(wall(512, 512, 1), collection=collection, name="clean.png")
    api.mural(wall(256, 256, 2), collection=collection, name="small.png")
    page.goto(f"/collections/{collection}/lab/")
    press(page, "New experiment…")
    for method in ("Auto", "Line-guided GAN", "APLDiff, fast"):
        page.get_by_role("checkbox", name=method, exact=True).uncheck()
    page.get_by_label("Clean crops, at most").fill("2")
    shoot(page, "lab-new-experiment")
    press(page, "Run")
    page.wait_for_url("**/experiments/*/")
    shoot(page, "lab-running")
    with page.expect_download() as download:
        page.get_by_role("link", name="Download the inputs").click()
    with zipfile.ZipFile(download.value.path()) as inputs, zipfile.ZipFile(tmp_path / "lama.zip", "w") as results:
        for name in (name for name in inputs.namelist() if name.startswith("images/")):
            results.writestr(name, inputs.read(name))
    press(page, "Bring results…")
    page.get_by_label("Name in the tables").fill("LaMa")
    page.get_by_label("Zip of results").set_input_files(tmp_path / "lama.zip")
    press(page, "Score them")
    expect(page.get_by_role("row", name="Telea − LaMa")).to_have_count(3)
    shoot(page, "lab-experiment")
    page.get_by_role("link", name="Full report").click()
    expect(page.get_by_role("img", name="violin plot")).to_be_visible()

    page.goto(f"/collections/{collection}/lab/")
    press(page, "New data set…")
    press(page, "Build")
    expect(page.get_by_text("Crops: 1 to train")).to_be_visible()
    press(page, "New report…")
    page.get_by_label("Simulations of each").fill("1")
    press(page, "Measure")
    expect(report := page.get_by_role("link", name="Realism report")).to_be_visible()
    shoot(page, "lab")
    report.click()
    expect(page.get_by_role("row", name="peeling")).to_be_visible()
