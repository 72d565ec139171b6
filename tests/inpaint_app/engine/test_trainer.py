import json

import pytest
import torch
from safetensors.torch import load_file

from inpaint_app.engine.methods.registry import METHODS, WEIGHTS
from inpaint_app.engine.networks.storage import load_network, read_facts
from inpaint_app.engine.networks.unet import FillUNet
from inpaint_app.engine.training.crops import Crops, split
from inpaint_app.engine.training.fill_task import FillTask
from inpaint_app.engine.training.pack import pack
from inpaint_app.engine.training.trainer import Schedule, Trainer
from tests.support.pictures import save, wall

CPU = torch.device("cpu")


@pytest.fixture(scope="module")
def murals(tmp_path_factory):
    folder = tmp_path_factory.mktemp("murals")
    for seed in range(12):
        save(folder / f"{seed:02}.png", wall(seed=seed))
    return folder


def trainer(murals, folder, steps):
    torch.manual_seed(0)
    torch.set_num_threads(1)
    options = {"vgg": None, "batch": 4, "crop": 32, "perceptual_from": 0, "perceptual_batch": 0, "masks": 4}
    task = FillTask(*map(Crops, split(murals)), CPU, network=FillUNet((16, 16), (1, 1)), **options)
    return Trainer(task, Schedule(steps, warmup=2, validate_every=steps // 2), folder, CPU)


def test_a_resumed_run_ends_bit_for_bit_where_an_unbroken_one_does(murals, tmp_path):
    trainer(murals, tmp_path / "whole", 8).run()
    broken = trainer(murals, tmp_path / "broken", 8)
    # The schedule is unchanged; only the clock runs out, at the first validation.
    with pytest.MonkeyPatch.context() as patch:
        broken.run(1, lambda row: row["step"] and patch.setattr("time.monotonic", lambda: 1e12))
    assert broken.step == 4
    trainer(murals, tmp_path / "broken", 8).run(loaders=1)
    whole, resumed = (load_file(tmp_path / name / "checkpoint.safetensors") for name in ("whole", "broken"))
    assert whole.keys() == resumed.keys() and all(torch.equal(whole[name], resumed[name]) for name in whole)


def test_a_pack_holds_the_same_split(murals, tmp_path):
    pack(murals, None, tmp_path)
    assert [path.stem for path in split(tmp_path)[1]] == [path.stem for path in split(murals)[1]]


def test_training_learns_and_exports_its_best_average(murals, tmp_path):
    run = trainer(murals, tmp_path, 150)
    run.run()
    losses = [json.loads(line)["loss"] for line in (tmp_path / "log.jsonl").read_text().splitlines()]
    assert read_facts(tmp_path / "best.safetensors")["validation"]["loss"] == min(losses) < 0.99 * losses[0]
    assert run.task.validate(load_network(tmp_path / "best.safetensors", FillUNet))[0]["loss"] == pytest.approx(
        min(losses), rel=0.01
    )
    assert len(list(tmp_path.glob("sheet-*.jpg"))) == 3


def test_validation_murals_are_never_trained_on(murals):
    training, validation = split(murals)
    assert (len(training), len(validation)) == (10, 2) and not set(training) & set(validation)


@pytest.mark.parametrize("name", ["auto", "apldiff", "line-guided"])
def test_the_shipped_weights_are_fp16_and_trained_and_their_card_describes_them(name):
    assert {tensor.dtype for tensor in load_file(METHODS[name].weights).values()} == {torch.float16}
    assert read_facts(METHODS[name].weights)["validation"]["step"] >= 1000
    assert METHODS[name].weights_sha256() in (WEIGHTS / f"{name}.md").read_text()
