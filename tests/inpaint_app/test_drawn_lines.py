import hashlib
import io
import json
import zipfile

import numpy as np
import pytest
from django.core.management import call_command

from annotations.models import Assignment, MaskSet
from annotations.models.masks import LINES
from inpaint_app.engine.methods.registry import METHODS
from inpaint_app.gallery.indexing import current_entry
from inpaint_app.gallery.models import Exhibit
from inpaint_app.gallery.stored import drawn_lines
from inpaint_app.lab.collected import clean_walls
from inpaint_app.models import Restoration
from inpaint_app.preview import tracing
from inpaint_app.review.models import Study
from inpaint_app.review.paragraph import methods_paragraph
from inpaint_app.review.results import Results
from inpaint_app.tuning.paint import _masked
from tests.inpaint_app.preview.test_preview import ask, finished, laid_out
from tests.support.editing import block, draft_of
from tests.support.gallery import compose, exported, publish
from tests.support.pictures import pixels_of, png, runs_of, save, wall
from tests.support.work import add_mural, body, paint, restore, work

LEFT, RIGHT = block(30, 50, 80, 100), block(120, 50, 170, 100)
LOSS, LINE = LEFT | RIGHT, block(20, 74, 90, 77)


@pytest.fixture
def drawn(annotator, curator, mural):
    paint(curator, mural, LOSS)
    paint(annotator, mural, LINE, LINES)
    return mural


def lines_of(client, mural):
    return draft_of(client, mural, LINES, "?lines=true")


def drawing(data):
    return ~pixels_of(data)


def test_lines_are_never_damage(annotator, curator, collection, mural):
    path = f"/api/murals/{mural.pk}/mask/"
    paint(annotator, mural, LINE, LINES)
    assert np.array_equal(lines_of(annotator, mural), LINE) and not draft_of(annotator, mural).any()
    assert (current_entry(mural).damaged, current_entry(mural).classes) == (0, "")
    assert not _masked(mural).cells and len(clean_walls(collection)) == 1
    assert "Mask the damage" in annotator.get(f"/murals/{mural.pk}/").text
    assert "Nothing is masked" in annotator.post("/api/restorations/", {"mural": mural.pk}).data["detail"]

    paint(annotator, mural, LOSS)
    revision = MaskSet.main(mural).freeze(None)
    assert list(revision.regions()) == list(MaskSet.main(mural).layers()) == ["damage"]
    assert np.array_equal(pixels_of(annotator.get(f"{path}revisions/{revision.number}/image/").content), LOSS)
    assert current_entry(mural).damaged == pytest.approx(100 * LOSS.mean())
    named = curator.post("/api/classes/", {"collection": collection.pk, "name": LINES, "colour": "#000000"})
    assert named.data["key"] != LINES


def test_revisions_review_and_reverting_cover_lines_and_an_import_keeps_them(annotator, curator, drawn):
    path, other = f"/api/murals/{drawn.pk}/mask/", block(130, 60, 133, 90)
    curator.post(f"{path}status/", {"status": "approved"})
    paint(annotator, drawn, other, LINES)
    paint(annotator, drawn, LINE, LINES, False)
    assert annotator.get(path).data["status"] == "draft"
    changes = annotator.get(f"{path}revisions/1/difference/?against=0").data["tiles"]
    assert {tile["layer"] for tile in changes} == {"kept", "lines_added", "lines_removed"}

    file = io.BytesIO(png(LEFT))
    file.name = "wall.png"
    assert annotator.post(f"{path}import/", {"file": file, "replace": True}, "multipart").status_code < 300
    assert np.array_equal(draft_of(annotator, drawn), LEFT) and np.array_equal(lines_of(annotator, drawn), other)
    annotator.post(f"{path}revisions/1/revert/")
    assert np.array_equal(draft_of(annotator, drawn), LOSS) and np.array_equal(lines_of(annotator, drawn), LINE)
    assert np.array_equal(drawing(annotator.get(f"{path}revisions/2/lines/").content), other)


def test_only_the_main_mask_takes_lines_and_a_consensus_keeps_them(annotator, curator, drawn):
    path = f"/api/murals/{drawn.pk}/mask/"
    for client in (annotator, curator):
        own = Assignment.give_all([drawn], [client.user], independent=True)[0].mask_set
        for layer, status in (("damage", 200), (LINES, 400)):
            edit = {"id": f"{status:032}", "changes": [{"layer": layer, "value": True, "runs": runs_of(LEFT)}]}
            assert client.post(f"{path}edits/?set={own.pk}", edit).status_code == status
    curator.post(f"{path}consensus/")
    assert np.array_equal(draft_of(curator, drawn), LEFT) and np.array_equal(lines_of(curator, drawn), LINE)


@pytest.mark.parametrize("method", ["auto", "line-guided"])
def test_a_restoration_names_its_lines_and_the_command_repeats_it(annotator, outsider, drawn, method, tmp_path):
    made = restore(annotator, drawn, method, margin=2)
    paint(annotator, drawn, LINE, LINES, False)
    inside, url = block(28, 74, 82, 77), f"/api/restorations/{made['id']}/"
    digest = hashlib.sha256(np.array(runs_of(inside), "<u4").tobytes()).hexdigest()
    assert (made["line_pixels"], made["lines_sha256"], made["line_extractor"]) == (inside.sum(), digest, "classical")
    assert made["line_weights_sha256"] == (METHODS["line-guided"].weights_sha256() if method == "auto" else "")
    record = annotator.get(f"{url}provenance/").data
    assert (record["lines"]["drawn_by"], record["mask"]["drawn_by"]) == (["annotator"], ["curator"])
    page = annotator.get(f"/restorations/{made['id']}/").text
    assert digest in page and "a person’s hypothesis" in page
    assert not list(drawn_lines())
    Restoration.objects.update(lines_sha256="0" * 64)
    assert "no longer match" in next(drawn_lines())

    (tmp_path / "lines.png").write_bytes(annotator.get(f"{url}lines/").content)
    assert np.array_equal(drawing(tmp_path / "lines.png"), inside) and outsider.get(f"{url}lines/").status_code == 404
    files = save(tmp_path / "wall.png", wall()), save(tmp_path / "mask.png", LOSS)
    for name, more in (("with", ["--lines", tmp_path / "lines.png"]), ("without", [])):
        call_command("restore", *files, "-o", tmp_path / f"{name}.png", "--method", method, "--margin", "2", *more)
    result, guided, plain = map(pixels_of, (exported(annotator, made), tmp_path / "with.png", tmp_path / "without.png"))
    assert np.array_equal(result, guided) and result[inside].mean() < plain[inside].mean() - 10


def test_a_fill_that_follows_no_lines_claims_none(annotator, drawn):
    for made in (restore(annotator, drawn, "telea"), restore(annotator, drawn, "auto", ignore_lines=True)):
        assert not any(made[key] for key in ("line_pixels", "lines_sha256", "line_weights_sha256", "line_extractor"))
        assert annotator.get(f"/api/restorations/{made['id']}/lines/").data["detail"].endswith("no drawn lines.")
        assert "follows none of them" in annotator.get(f"/restorations/{made['id']}/").text
    able = [each["name"] for each in annotator.get("/api/methods/").data["results"] if each["takes_lines"]]
    assert able == ["auto", "line-guided"]


def test_composites_the_public_the_bag_and_studies_tell_of_lines(annotator, curator, visitor, collection, drawn):
    guided, plain = restore(annotator, drawn, "line-guided"), restore(annotator, drawn, "telea")
    left, right = (Restoration.objects.get(pk=compose(curator, plain, {loss: guided})["id"]) for loss in (1, 2))
    assert (left.lines_sha256, right.line_pixels) == (guided["lines_sha256"], 0)
    assert curator.get(f"/api/restorations/{left.pk}/provenance/").data["lines"]["drawn_by"] == ["annotator"]

    exhibit = publish(curator, guided)
    public = visitor.get(f"/api/public/exhibits/{exhibit['id']}/provenance/").json()
    assert public["lines"]["pixels"] == (LINE & LOSS).sum() and "annotator" not in json.dumps(public)

    bag = zipfile.ZipFile(io.BytesIO(body(curator.get(f"/api/collections/{collection.pk}/bag/"))))
    files = {name.split("/", 3)[-1]: name for name in bag.namelist()}
    assert np.array_equal(drawing(bag.read(files["lines/revision-1.png"])), LINE)
    assert np.array_equal(drawing(bag.read(files[f"versions/{left.pk}/lines.png"])), LINE & LOSS)
    assert [name for name in files if name.startswith("masks/current")] == ["masks/current/damage.png"]

    design = {"title": "Lines", "murals": [drawn.pk], "methods": ["line-guided", "telea"], "launch": True}
    study = curator.post("/api/studies/", {"collection": collection.pk, **design}).data
    work()
    assert "Line-guided GAN followed contours" in methods_paragraph(Results(Study.objects.get(pk=study["id"])))

    assert current_entry(drawn) and not Exhibit.objects.get().outdated
    paint(annotator, drawn, RIGHT, LINES)
    assert current_entry(drawn) and Exhibit.objects.get().outdated


def test_the_preview_follows_lines_and_shows_those_of_the_intact_paint(annotator, collection):
    size = (520, 120)
    contour, loss = block(0, 59, 520, 62, size), block(420, 30, 480, 90, size)
    pixels = np.where(contour[..., None], 40, (190, 150, 100))
    pixels[loss] = np.random.default_rng(0).integers(0, 256, (loss.sum(), 3))
    mural = add_mural(collection, pixels.astype(np.uint8))
    paint(annotator, mural, loss)
    across = block(449, 30, 452, 90, size)
    paint(annotator, mural, across, LINES)
    fill, lines = ask(annotator, mural), ask(annotator, mural, shows="lines")
    fill, found = (laid_out(annotator, finished(annotator, each), *size) for each in (fill, lines))
    assert fill[35:50, 450, 0].mean() < fill[35:50, 435, 0].mean() - 20
    found = found[..., 3] > 0
    assert found[60, ~loss[60]].mean() > 0.95 and not (found & loss).any() and not found[:50].any()
    misses = tracing._lines.cache_info().misses
    moved = finished(annotator, ask(annotator, mural, (300, 40, 200, 60), shows="lines"))
    assert tracing._lines.cache_info().misses == misses
    assert np.array_equal(laid_out(annotator, moved, *size)[40:100, 300:500, 3] > 0, found[40:100, 300:500])
