import numpy as np
import pytest
from django.core.management import call_command

from annotations.imaging.pyramid import has_tile
from inpaint_app.archive import write_archive
from inpaint_app.engine.methods.registry import METHODS
from inpaint_app.lab.models import LabRun
from inpaint_app.models import Restoration
from tests.support.pictures import crack, pixels_of, save, wall
from tests.support.work import add_mural, body, paint, restore, work


def downloaded(client, restoration):
    return pixels_of(body(client.get(f"/api/restorations/{restoration['id']}/download/")))


def test_the_worker_gives_what_the_command_gives_and_records_how(annotator, mural, tmp_path):
    paint(annotator, mural, crack())
    restoration = restore(annotator, mural, "auto", seed=3, margin=2)
    files = save(tmp_path / "wall.png", wall()), save(tmp_path / "mask.png", crack())
    call_command("restore", *files, "-o", tmp_path / "out.png", "--seed", "3", "--margin", "2")
    assert np.array_equal(downloaded(annotator, restoration), pixels_of(tmp_path / "out.png"))
    assert (restoration["revision"], restoration["weights_sha256"]) == (1, METHODS["auto"].weights_sha256())


def test_it_is_scored_before_and_after_with_the_warning_about_blur(annotator, mural):
    paint(annotator, mural, crack())
    score, fills, seam = restore(annotator, mural)["scores"]
    assert seam["metric"] == "seam_step" and seam["before"] > 0 and seam["after"] > 0
    assert fills["metric"] == "fill_quality" and fills["higher_is_better"] and 0 < fills["after"] < 1
    assert score["metric"] == "brisque" and not score["higher_is_better"] and "blur" in score["explanation"]
    assert score["before"] != score["after"] and score["crops"] == [[0, 0, 200, 150]]


def test_a_picture_too_small_to_score_says_so_and_gives_no_number(annotator, collection):
    mural = add_mural(collection, wall(10, 10))
    paint(annotator, mural, np.eye(10, dtype=bool))
    score, _fills, _seam = restore(annotator, mural)["scores"]
    assert score["after"] is None and "at least 16" in score["problem"]


def test_later_strokes_and_restorations_change_no_earlier_one(annotator, mural):
    paint(annotator, mural, crack())
    first = restore(annotator, mural)
    before = downloaded(annotator, first)
    assert np.array_equal(downloaded(annotator, restore(annotator, mural)), before)
    paint(annotator, mural, np.roll(crack(), 30, 0))
    assert restore(annotator, mural)["revision"] == 2
    assert np.array_equal(downloaded(annotator, first), before)


def test_neither_mask_nor_margin_alters_protected_paint(annotator, mural):
    protected = np.zeros((150, 200), bool)
    protected[:, 90:110] = True
    paint(annotator, mural, crack())
    paint(annotator, mural, protected, "protected")
    changed = (downloaded(annotator, restore(annotator, mural, margin=5)) != wall()).any(2)
    assert not changed[protected].any() and changed[~crack()].any()


def test_a_margin_spares_recorded_damage_in_restorations_and_experiments(curator, collection, mural):
    repair, protected = np.roll(crack(), 7, 0) & ~crack(), np.roll(crack(), -7, 0) & ~crack()
    for layer, mask in (("damage", crack()), ("repair", repair), ("protected", protected)):
        paint(curator, mural, mask, layer)
    result = downloaded(curator, restore(curator, mural, margin=8))
    assert not (result != wall()).any(2)[repair | protected].any()
    design = {"methods": ["telea"], "setups": ["real"], "metrics": ["brisque"], "margin": 8}
    run = curator.post("/api/experiments/", {"collection": collection.pk, **design}).data
    work()
    assert np.array_equal(pixels_of(LabRun.objects.get(pk=run["id"]).folder / "results/telea/real-0000.png"), result)


def test_an_unmasked_mural_is_refused_and_a_wholly_masked_one_fails_readably(annotator, mural):
    response = annotator.post("/api/restorations/", {"mural": mural.pk})
    assert response.status_code == 400 and "Nothing is masked" in response.data["detail"]
    paint(annotator, mural, np.ones((150, 200), bool))
    job = restore(annotator, mural)["job"]
    assert job["state"] == "failed" and "covers the whole image" in job["error"]


@pytest.mark.parametrize("size", [(1300, 700), (1025, 513)])
def test_tiles_show_the_fill_at_every_zoom(annotator, collection, size):
    flat, mask = np.full((*size[::-1], 3), 90, np.uint8), np.zeros(size[::-1], bool)
    mask[480:, 490:540] = mask[100:140, -20:] = True
    mural = add_mural(collection, np.where(mask[..., None], np.uint8(255), flat))
    paint(annotator, mural, mask)
    url = f"/api/restorations/{restore(annotator, mural)['id']}/tiles"
    for level, column, row in np.ndindex(3, 3, 2):
        if has_tile(*size, level, (column, row)):
            assert pixels_of(body(annotator.get(f"{url}/{level}/{column}/{row}/"))).max() < 110


def test_nothing_that_tidying_would_clear_is_written_before_the_first_fill(tmp_path):
    def fills():
        raise TimeoutError(list(tmp_path.iterdir()))
        yield

    with pytest.raises(TimeoutError, match=r"^\[\]$"):
        write_archive(tmp_path / "restoration.zip", tmp_path / "working.tif", fills())


def test_a_result_made_elsewhere_keeps_its_name_when_a_method_takes_it():
    assert Restoration(method="repaint", upload="result.png").label == "repaint"
    assert Restoration(method="repaint").label == "RePaint on APLDiff"
