"""APLDiff's network, its training and its methods. Tiny random networks suffice for what does not concern quality."""

import json
import subprocess
import sys

import numpy as np
import pytest
import torch
from safetensors.torch import load_file

from inpaint_app.engine.diffusion.schedule import SIGMAS
from inpaint_app.engine.diffusion.weighting import gamma, noise_weights
from inpaint_app.engine.methods import diffusion
from inpaint_app.engine.methods.windows import Batcher
from inpaint_app.engine.networks.diffusion_unet import PRESETS, DiffusionUNet
from inpaint_app.engine.networks.storage import read_facts, save_network
from inpaint_app.engine.training.crops import Crops, split
from inpaint_app.engine.training.diffusion_task import DiffusionTask
from inpaint_app.engine.training.trainer import Schedule, Trainer
from tests.support.pictures import crack, save, wall
from tests.support.restoring import restored

CPU = torch.device("cpu")
TINY = {
    "light": {"widths": [16, 16], "attention": [], "embedding": 8, "light": True},
    "adm": {"widths": [32, 32, 32, 64], "attention": [3], "embedding": 16, "light": False},
}
SLOW = [diffusion.Apldiff, diffusion.Repaint, diffusion.Copaint]


@pytest.fixture(scope="module")
def weights(tmp_path_factory):
    torch.manual_seed(0)
    folder = tmp_path_factory.mktemp("weights")
    for name, config in TINY.items():
        save_network(folder / name, DiffusionUNet(**config), minutes=7.0)
    return folder


@pytest.fixture(scope="module")
def murals(tmp_path_factory):
    folder = tmp_path_factory.mktemp("murals")
    for seed in range(3):
        save(folder / f"{seed}.png", wall(seed=seed))
    return folder


@pytest.fixture
def short(monkeypatch):
    monkeypatch.setenv("MURALSITE_THREADS", "1")
    monkeypatch.setattr(diffusion, "RESPACED", 10)
    monkeypatch.setattr(diffusion, "REFINING", 5)


def test_the_papers_network_has_its_93_6_million_parameters():
    with torch.device("meta"):
        assert round(sum(each.numel() for each in DiffusionUNet(**PRESETS["paper"]).parameters()) / 1e5) == 936


def test_gamma_falls_from_one_to_a_half_over_the_first_half():
    assert [gamma("adaptive", done).unique().item() for done in (0, 0.25, 0.5, 1)] == [1, 0.75, 0.5, 0.5]
    assert gamma("adaptive-by-timestep", 0)[[249, 499, 999]].tolist() == [0.75, 0.5, 0.5]
    assert torch.allclose(noise_weights("fixed", 0.9), SIGMAS[1:] ** 2 / (1 + SIGMAS[1:] ** 2))
    assert (noise_weights("plain", 0.9) == 1).all()


def test_algorithm_2_makes_450_calls_at_a_quarter_of_the_size_and_165_at_the_full(weights, monkeypatch):
    monkeypatch.setenv("MURALSITE_THREADS", "1")
    filler, calls = diffusion.Apldiff(weights / "light", "cpu"), []
    filler.network.register_forward_pre_hook(lambda _, given: calls.append((given[0].shape[2], given[2])))
    restored(wall(32, 32), crack(32, 32), filler)
    assert calls == [(8, True)] * 450 + [(32, False)] * 165


@pytest.mark.parametrize(("kind", "network"), [(diffusion.ApldiffFast, "light"), *((k, n) for k in SLOW for n in TINY)])
def test_a_fill_depends_on_its_seed_and_not_on_what_lay_under_the_mask(kind, network, weights, short):
    filler, pixels, mask, shares = kind(weights / network, "cpu"), wall(38, 21), crack(38, 21), []
    first = restored(pixels, mask, filler, progress=shares.append)
    assert np.isfinite(first).all() and np.array_equal(first, restored(pixels * ~mask[..., None], mask, filler))
    assert not np.array_equal(first, restored(pixels, mask, filler, seed=1))
    assert shares == sorted(shares) and len(shares) > 3 and shares[-2] == pytest.approx(1)


@pytest.mark.parametrize("kind", [diffusion.ApldiffFast, *SLOW])
def test_a_loss_deeper_than_the_reach_refines_a_coarser_fill(kind, weights, short):
    filler, mask, shares = kind(weights / "light", "cpu"), np.pad(np.ones((40, 40), bool), 8), []
    filler.reach = 12
    assert np.isfinite(restored(wall(56, 56), mask, filler, progress=shares.append)).all()
    # The half-size level is a fifth of the area.
    assert shares == sorted(shares) and pytest.approx(0.2) in shares and shares[-2] == pytest.approx(1)


def test_a_sampler_stops_at_the_step_where_it_is_cancelled(weights):
    filler, calls = diffusion.Repaint(weights / "light", "cpu"), []
    filler.network.register_forward_pre_hook(lambda *_: calls.append(1))
    with pytest.raises(ZeroDivisionError):
        restored(wall(32, 32), crack(32, 32), filler, progress=lambda share: 1 / (3 - len(calls)))
    assert len(calls) == 3


def test_a_batch_changes_no_fill(weights, short):
    mask = np.zeros((20, 1600), bool)
    mask[5:12, 200:210] = mask[5:12, 1300:1310] = True
    filler, sizes = diffusion.ApldiffFast(weights / "light", "cpu"), set()
    alone = restored(wall(1600, 20), mask, filler)
    filler.batcher = Batcher(4)
    filler.network.register_forward_pre_hook(lambda _, given: sizes.add(len(given[0])))
    assert restored(wall(1600, 20), mask, filler) == pytest.approx(alone, abs=0.01) and sizes == {2}


def test_a_batch_too_large_for_the_device_is_halved_for_good():
    tried = []

    def run(places):
        tried.append(len(places))
        if len(places) > room:
            raise torch.OutOfMemoryError
        return places

    batcher, room = Batcher(8), 2
    assert batcher.run("aaaaabaa", run) == list(range(8)) and tried == [7, 3, *[1] * 8]
    room = 0
    with pytest.raises(torch.OutOfMemoryError):
        batcher.run("a", run)


@pytest.mark.parametrize(("network", "steps", "rate"), [("light", 60, 1), ("adm", 12, 50)])
def test_training_learns(network, steps, rate, murals, tmp_path):
    torch.manual_seed(0)
    options = {"batch": 2, "crop": 32, "steps": steps, "rate": rate, "masks": 3, "judged": 2}
    task = DiffusionTask(*map(Crops, split(murals)), CPU, DiffusionUNet(**TINY[network]), **options)
    rows = []
    Trainer(task, Schedule(steps, warmup=2), tmp_path, CPU).run(report=rows.append)
    assert rows[-1]["loss"] < 0.9 * rows[0]["loss"]


def test_two_processes_under_torchrun_learn_from_each_others_batches(murals, weights, tmp_path):
    def train(*launcher):
        out = tmp_path / str(len(launcher))
        options = f"apldiff {murals} -o {out} --start-from {weights / 'adm'} --steps 2 --batch 1 --crop 32 --threads 1"
        command = [sys.executable, *launcher, "-m", "inpaint_app.engine.training", *options.split(), "--judged", "1"]
        printed = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout
        assert [json.loads(line)["step"] for line in printed.splitlines()] == [0, 2]
        assert read_facts(out / "best.safetensors")["minutes"] >= 7
        return load_file(out / "checkpoint.safetensors")

    alone, together = train(), train("-m", "torch.distributed.run", "--nproc-per-node=2", "--local-addr=127.0.0.1")
    assert alone.keys() == together.keys() and not all(torch.equal(alone[name], together[name]) for name in alone)
