"""The line-guided GAN: its guidance, its losses, its training, and how fills follow a drawing."""

import cv2
import numpy as np
import onnx
import pytest
import torch
from onnx import TensorProto, helper, numpy_helper
from safetensors.torch import load_file

from inpaint_app.engine.lines import dexined
from inpaint_app.engine.lines.guidance import extractor, known_lines
from inpaint_app.engine.networks.dimd import FEWEST, MOST, Dimd
from inpaint_app.engine.networks.line_guided import PRESETS, LineGuidedNet
from inpaint_app.engine.sparse import SparseMask
from inpaint_app.engine.training.crops import Crops, split
from inpaint_app.engine.training.histogram import histogram_loss
from inpaint_app.engine.training.line_task import LineTask
from inpaint_app.engine.training.sketches import sketched
from inpaint_app.engine.training.trainer import Schedule, Trainer
from tests.support.pictures import save
from tests.support.restoring import restored

CPU = torch.device("cpu")


def ruled(width, height):
    """Ochre with grain and dark outlines down it, as a picture in [0, 1]."""
    picture = np.random.default_rng(0).normal(0, 0.015, (height, width, 1)) + np.array([0.75, 0.6, 0.4])
    picture[:, np.arange(width) % 40 < 3] *= 0.4
    return picture.astype(np.float32)


def test_outlines_are_found_where_they_are_painted_and_not_around_the_damage():
    picture, hole = ruled(160, 120), np.zeros((120, 160), bool)
    hole[30:90, 55:105] = True
    lines = known_lines(np.where(hole[..., None], np.float32(1), picture), hole)
    assert np.array_equal(lines, known_lines(picture, hole))
    painted = np.broadcast_to(np.arange(160) % 40 < 3, hole.shape)
    assert lines[:, [41, 121]].all() and not lines[hole].any() and lines[~painted].mean() < 0.01


def test_dexined_draws_the_lines_when_its_file_is_there(tmp_path, monkeypatch):
    """A stand-in with the published file's shapes, whose last output marks what is bluer than the mean."""
    filters = {"side": np.ones((1, 3, 1, 1)), "fused": np.reshape([1, 0, 0], (1, 3, 1, 1))}
    graph = helper.make_graph(
        [helper.make_node("Conv", ["img", f"{name}.w"], [name], kernel_shape=[1, 1]) for name in filters],
        "edges",
        [helper.make_tensor_value_info("img", TensorProto.FLOAT, [1, 3, 512, 512])],
        [helper.make_tensor_value_info(name, TensorProto.FLOAT, [1, 1, 512, 512]) for name in filters],
        [numpy_helper.from_array(each.astype(np.float32), f"{name}.w") for name, each in filters.items()],
    )
    monkeypatch.setenv("MURALSITE_MODELS_DIR", str(tmp_path))
    assert extractor() == "classical"
    onnx.save(helper.make_model(graph, opset_imports=[helper.make_opsetid("", 13)]), tmp_path / dexined.FILE.name)
    picture = np.random.default_rng(0).random((70, 600, 3), np.float32)
    assert np.array_equal(known_lines(picture, np.zeros((70, 600), bool)), picture[..., 2] * 255 > 103.5)
    assert extractor().startswith(dexined.FILE.name)
    (tmp_path / dexined.FILE.name).write_text("version https://git-lfs.github.com/spec/v1")
    with pytest.raises(ValueError, match="not a whole ONNX file"):
        known_lines(picture, np.zeros((70, 600), bool))


@pytest.mark.parametrize("method", ["line-guided", "auto"])
@pytest.mark.parametrize(("width", "height"), [(200, 130), (700, 330)], ids=["shallow", "deep and across two tiles"])
def test_a_fill_follows_a_drawn_line(method, width, height):
    picture, hole = ruled(width, height) * 255, np.zeros((height, width), bool)
    hole[40:-40, width // 3 : -40] = True
    middle, drawn = height // 2, np.zeros_like(hole)
    drawn[middle - 1 : middle + 2] = True
    plain = restored(picture, hole, method)
    followed = restored(picture, hole, method, lines=SparseMask.from_array(drawn))

    def contrast(fill):
        grey = fill.mean(2)[:, hole[middle]]
        return np.percentile(grey[[middle - 5, middle + 5]].mean(0) - grey[middle], 20)

    assert contrast(plain) < 4 and contrast(followed) > 10
    assert np.array_equal(restored(picture, hole, method, lines=SparseMask.from_array(drawn & ~hole)), plain)


@pytest.mark.parametrize("method", ["line-guided", "auto"])
def test_two_colours_meet_at_the_line_that_is_drawn_between_them(method):
    red, blue = np.array([170, 70, 50]), np.array([70, 110, 160])
    picture = np.where(np.arange(240)[None, :, None] < 120, red, blue) + np.zeros((200, 1, 1))
    hole, drawn = np.zeros((2, 200, 240), np.uint8)
    hole[30:170, 30:210] = 1
    cv2.polylines(drawn, [np.array([(120, 25), (170, 100), (120, 175)])], False, 1, 3)
    fill = restored(picture, hole > 0, method, lines=SparseMask.from_array(drawn > 0))
    assert np.abs(fill[90:110, 135:150] - red).mean() < 22 and np.abs(fill[90:110, 185:200] - blue).mean() < 22


def test_a_sketch_strays_from_the_true_lines_by_a_few_pixels_at_most():
    true = known_lines(ruled(96, 96), np.zeros((96, 96), bool))
    near = cv2.dilate(true.astype(np.uint8), np.ones((9, 9), np.uint8)) > 0
    sketches = [sketched(np.random.default_rng(seed), true.astype(np.float32)) for seed in range(40)]
    assert all(set(np.unique(each)) <= {0, 1} and not each[~near].any() for each in sketches)
    assert 15 < sum(not np.array_equal(each, true) for each in sketches) < 35


def test_the_histogram_loss_draws_a_tinted_fill_back_to_the_walls_colours():
    picture, hole = torch.from_numpy(ruled(80, 64)).permute(2, 0, 1)[None], torch.zeros(1, 1, 64, 80)
    hole[..., 16:48, 16:32] = 1
    tint = torch.tensor([0.06, 0, -0.06])[:, None, None].requires_grad_()
    loss = histogram_loss(picture + hole * tint, hole)
    loss.backward()
    assert loss > 5 * histogram_loss(picture, hole) and tint.grad[0] > 0 > tint.grad[2]
    assert histogram_loss(picture, torch.ones_like(hole)) == 0


def test_the_discriminator_diffuses_further_while_it_wins():
    critic, like = Dimd(8), torch.zeros(400, 4, 8, 8)
    for sureness, end in ((0.9, MOST), (0.1, FEWEST)):
        for _ in range(MOST):
            critic.adapt(torch.tensor(sureness))
        steps = critic.draw(like)[0]
        assert critic.most == end and 0.9 * end < steps.max() <= end and 150 < (steps == 0).sum() < 250
    assert not Dimd(8, diffusion=False).draw(like)[0].any()


def test_the_papers_preset_keeps_known_pixels_and_an_ablation_is_blind_to_lines():
    smooth, hole, guides = torch.rand(1, 3, 32, 32), torch.rand(1, 1, 32, 32).round(), torch.rand(1, 2, 32, 32).round()
    with torch.no_grad():
        assert torch.equal(
            LineGuidedNet(**PRESETS["paper"])(smooth, hole, guides).final * (1 - hole), smooth * (1 - hole)
        )
        blind = LineGuidedNet(**PRESETS["compact"], attention=False, lines=False)
        assert torch.equal(*(blind(smooth, hole, guides * torch.tensor([1, k])[:, None, None]).final for k in (0, 1)))


@pytest.fixture(scope="module")
def murals(tmp_path_factory):
    folder = tmp_path_factory.mktemp("murals")
    for number in range(3):
        save(folder / f"{number}.png", (ruled(200, 200) * 255).astype(np.uint8))
    return folder


def trainer(murals, folder, steps):
    torch.manual_seed(0)
    torch.set_num_threads(1)
    network, crops = LineGuidedNet([16, 16, 16], [8, 8, 8]), map(Crops, split(murals))
    task = LineTask(*crops, CPU, network, batch=2, crop=32, colour_from=steps // 2, rate=3, masks=4, judged=1)
    return Trainer(task, Schedule(steps, warmup=2, validate_every=steps // 2), folder, CPU)


def test_both_generators_learn_one_batch(murals, tmp_path):
    run = trainer(murals, tmp_path, 40)
    batch = run.task.draw(np.random.default_rng(0))
    run.task.draw = lambda rng: batch
    run.run()
    truth, *inputs, _ = torch.from_numpy(batch).permute(0, 3, 1, 2).split([3, 3, 1, 2, 1], 1)
    _, coarse, final = run.task.network(*inputs)
    before, first, second = ((each - truth).abs().mean().item() for each in (inputs[0], coarse, final))
    assert second < first < 0.8 * before


def test_scn_joins_in_the_second_stage_and_a_run_resumes_between_them(murals, tmp_path):
    trainer(murals, tmp_path / "whole", 6).run()
    broken = trainer(murals, tmp_path / "broken", 6)
    with pytest.MonkeyPatch.context() as patch:
        broken.run(1, lambda row: row["step"] and patch.setattr("time.monotonic", lambda: 1e12))
    assert broken.step == 3 and not broken.task.network.scn.head.gain.any()
    trainer(murals, tmp_path / "broken", 6).run()
    whole, resumed = (load_file(tmp_path / name / "checkpoint.safetensors") for name in ("whole", "broken"))
    assert all(torch.equal(whole[name], resumed[name]) for name in whole) and whole["average.scn.head.gain"].all()
