import csv
import io
import shutil
import zipfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from django.core.management import call_command

from inpaint_app.engine.damage.kinds import PHOTOGRAPHED_KINDS
from inpaint_app.engine.damage.simulator import simulate
from inpaint_app.engine.methods.registry import METHODS
from inpaint_app.engine.metrics.registry import Scorer
from inpaint_app.lab.experiment.cases import eroded
from inpaint_app.lab.experiment.exports import csv_text
from inpaint_app.lab.experiment.running import Runner, restored
from inpaint_app.lab.experiment.store import Store
from muralsite.errors import Refusal
from tests.support.pictures import crack, pixels_of, png, save, wall

START = "--clean clean --real real masks --crop 48 --size 48 --crops 4 --metric psnr mse brisque dbcnn"


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for seed in range(2):
        save(Path(f"clean/{seed}.png"), wall(96, 96, seed))
    save(Path("real/=wall.png"), wall(96, 64, 7))
    save(Path("masks/=wall.png"), crack(96, 64))


def evaluate(line="", out="out"):
    printed = io.StringIO()
    call_command("evaluate", "-o", out, *line.split(), stdout=printed, stderr=io.StringIO())
    return printed.getvalue()


def rows(name, out="out", **wanted):
    with Path(out, name).open(encoding="utf-8-sig", newline="") as file:
        return [row for row in csv.DictReader(file) if wanted.items() <= row.items()]


def store():
    return Store(Path("out"))


def test_the_four_set_ups_give_tables_whose_numbers_follow_from_the_pictures():
    printed = evaluate(f"{START} --method telea")
    errors = [
        np.mean(np.square(pixels_of(store().result_path("telea", case)) / 255 - store().truth(case) / 255))
        for case in store().cases
        if case.setup == "random"
    ]
    [row] = rows("tables.csv", table="whole", group="Random masks", metric="mse")
    assert (float(row["mean"]), row["cases"], row["murals"]) == (pytest.approx(np.mean(errors)), "4", "2")
    assert float(row["low"]) < float(row["mean"]) < float(row["high"])
    assert f"| Random masks | Telea | 4 | {np.mean(-10 * np.log10(errors)):.2f} ± " in printed
    for group in ("Damage masks: mould", "Simulated damage", "Real damage"):
        assert f"| {group} |" in printed
    assert sum(int(row["cases"]) for row in rows("tables.csv", table="ratio", method="Telea", metric="mse")) == 12
    assert "not installed" in printed and not rows("tables.csv", metric="dbcnn")
    assert {row["mural"] for row in rows("scores.csv", setup="real")} == {"'=wall.png"}
    html = Path("out/report.html").read_text(encoding="utf-8")
    assert "violin plot" in html and html.count("data:image/jpeg") == 9 * 4 + 3


def test_inputs_never_show_the_truth_under_a_mask_and_only_the_third_set_up_leaves_a_rim():
    evaluate(f"{START} --every-kind --crops 1 --method")
    cases = [case for case in store().cases if case.truth]
    assert len(cases) == 9
    for case in cases:
        (picture, mask), damage = store().given(case), store().damage(case)
        assert np.array_equal(picture[~damage], store().truth(case)[~damage])
        if case.setup == "simulated":
            assert np.array_equal(mask, eroded(damage, case.erosion)) and case.erosion in (1, 2)
            assert case.kind != "peeling" or mask.sum() < damage.sum()
        else:
            assert np.array_equal(mask, damage) and (picture[mask] == 255).all()


@pytest.mark.parametrize("kind", PHOTOGRAPHED_KINDS)
def test_with_exact_masks_the_second_and_third_set_ups_would_be_equal(kind):
    clean = wall(64, 64)
    damaged = simulate(clean, kind, seed=3)
    assert np.array_equal(restored(clean, damaged.mask, "telea", 0), restored(damaged.image, damaged.mask, "telea", 0))


def test_a_margin_takes_in_the_rim_and_leaves_exact_masks_alone():
    evaluate(f"{START} --crops 1 --margin 3 --method")
    wider = {case.setup: case.given_ratio > case.ratio for case in store().cases}
    assert wider == {"random": False, "masks": False, "simulated": True, "real": True}


def test_erosion_takes_the_rim_of_a_loss_but_keeps_a_hairline():
    mask = np.zeros((40, 40), bool)
    mask[5:25, 5:25] = mask[32, 3:37] = True
    expected = np.zeros_like(mask)
    expected[7:23, 7:23] = expected[32, 3:37] = True
    assert np.array_equal(eroded(mask, 2), expected)


def test_an_interrupted_run_resumes_to_the_same_numbers_and_scores_nothing_twice(monkeypatch):
    evaluate(f"{START} --method telea", "whole")
    calls, score = [], Scorer.__call__
    monkeypatch.setattr(Scorer, "__call__", lambda *args: calls.append(1) or score(*args))
    evaluate(f"{START} --method")
    store().add_method("telea")
    assert next(done for done in Runner(store()).run() if done == 5)
    assert len(calls) == 5 * 4
    evaluate()
    # 16 results with two metrics and 2 with one, each whole and on the damage.
    assert len(calls) == 16 * 4 + 2 * 2
    assert rows("tables.csv", table="whole") == rows("tables.csv", "whole", table="whole")


def test_an_interrupted_preparation_starts_again_cleanly():
    evaluate(f"{START} --method")
    store().plan_path.unlink()
    evaluate(f"{START} --crops 1 --method")
    assert {path.stem for path in Path("out/inputs/images").iterdir()} == {case.name for case in store().cases}


def test_a_large_real_mural_is_tested_in_windows_on_its_damage(monkeypatch):
    monkeypatch.setattr("inpaint_app.lab.walls.MOST_WHOLE_PIXELS", 1000)
    monkeypatch.setattr("inpaint_app.lab.walls.WINDOW_SIDE", 32)
    evaluate(f"{START} --setup real --method")
    assert len(store().cases) > 1
    for case in store().cases:
        window, (picture, mask) = np.s_[case.box[1] :, case.box[0] :], store().given(case)
        assert np.array_equal(picture, wall(96, 64, 7)[window][:32, :32])
        assert mask.any() and np.array_equal(mask, crack(96, 64)[window][:32, :32])


def test_typed_names_stay_text_in_a_spreadsheet_and_numbers_stay_numbers():
    assert csv_text([["=1+1", "285", "3-4", "Cave 285", "", -0.5]]) == "'=1+1,'285,'3-4,Cave 285,,-0.5\r\n"


def test_new_weights_redo_a_methods_results(monkeypatch):
    evaluate(f"{START} --setup random --method telea")
    assert not Runner(store()).pending
    monkeypatch.setitem(METHODS, "telea", replace(METHODS["telea"], weights=Path("clean/0.png")))
    assert len(Runner(store()).pending) == 4


def test_a_repeated_crop_counts_once():
    shutil.copy("clean/0.png", "clean/copy.png")
    printed = evaluate(f"{START} --crops 100 --setup random --method telea")
    assert len(store().cases) == 8 and "Left out (4)" in printed


def test_results_made_elsewhere_join_every_table_with_only_their_masked_pixels():
    evaluate(f"{START} --method telea")
    with zipfile.ZipFile("near.zip", "w") as archive:
        archive.writestr("__MACOSX/._random-0000.png", b"")
        for case in store().cases:
            picture = store().truth(case) if case.truth else store().given(case)[0]
            archive.writestr(f"run/{case.name}_mask.png", png(picture + 2))
    save(Path("few/random-0000.png"), store().truth(store().cases[0]) + 1)
    printed = evaluate("--results Near=near.zip --results Few=few")
    for row in rows("scores.csv", method="Near", setup="random"):
        assert float(row["mse_whole"]) == pytest.approx(float(row["ratio"]) * (2 / 255) ** 2)
    assert {row["table"] for row in rows("tables.csv", method="Near")} == {
        row["table"] for row in rows("tables.csv", method="Telea")
    } - {"cost"}
    means = {
        row["method"]: float(row["mean"])
        for row in rows("tables.csv", group="Random masks", metric="psnr", table="whole")
    }
    [gap] = rows("tables.csv", method="Telea − Near", group="Random masks", metric="psnr")
    assert float(gap["mean"]) == pytest.approx(means["Telea"] - means["Near"])
    # The best mean is of one case only, so it wins nothing.
    assert f"| Few | 1 | {means['Few']:.2f} † |" in printed and f"| Near | 4 | **{means['Near']:.2f}" in printed
    assert "13 of its results differed" in printed
    assert evaluate("--results near=near.zip") == printed


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("--results LaMa=small", "random-0001.png is 20 × 20 px, but what it restores is 48 × 48"),
        ("--results LaMa=clean", "named after an input"),
        ("--results LaMa=out/inputs", "several pictures"),
        ("--results LaMa=clean/0.png", "not a zip"),
        ("--results Telea=small", "uses the name"),
        ("--seed 4 --clean real", "differs in: seed, clean"),
    ],
)
def test_bad_input_names_its_cause_and_changes_nothing(line, cause):
    evaluate(f"{START} --setup random --method")
    save(Path("small/random-0000.png"), wall(48, 48))
    save(Path("small/random-0001.png"), wall(20, 20))
    before = sorted(Path("out").rglob("*"))
    with pytest.raises(Refusal, match=cause):
        evaluate(line)
    assert sorted(Path("out").rglob("*")) == before


@pytest.mark.parametrize(
    ("line", "out", "cause"),
    [("--clean clean", "out", "is smaller than a crop"), (START, "clean", "neither empty"), ("", "out", "--clean")],
)
def test_an_experiment_that_cannot_start_says_why(line, out, cause):
    with pytest.raises(Refusal, match=cause):
        evaluate(line, out)
    assert len(list(Path("clean").iterdir())) == 2
