"""The samplers apart from any training: on two correlated Gaussian pixels, whose denoiser is exact."""

from itertools import pairwise

import pytest
import torch

from inpaint_app.engine.diffusion import samplers, scales
from inpaint_app.engine.diffusion.denoiser import Estimate
from inpaint_app.engine.diffusion.schedule import SIGMAS, log_variance, respaced, sigma

MEAN, SPREAD, CORRELATION, KNOWN = 0.1, 0.2, 0.8, 0.4
COVARIANCE = SPREAD**2 * torch.tensor([[1, CORRELATION], [CORRELATION, 1]])
# Of the second pixel, given the first.
TRUE_MEAN, TRUE_SPREAD = MEAN + CORRELATION * (KNOWN - MEAN), SPREAD * (1 - CORRELATION**2) ** 0.5
SHAPE = (2000, 1, 1, 2)
EVERY_STEP = respaced(1000, 1, 1000)

SAMPLERS = {
    "apldiff": lambda x, problem: samplers.resampled_ddim(exact, x, problem, respaced(250, 5, 250), 8),
    "repaint": lambda x, problem: samplers.repaint(exact, x, problem, samplers.with_jumps(respaced(250, 1, 250))),
    "copaint": lambda x, problem: samplers.copaint(exact, x, problem, respaced(250, 1, 250)),
}


def exact(x, step):
    return Estimate(MEAN + (x - MEAN) @ torch.linalg.solve(COVARIANCE + sigma(step) ** 2 * torch.eye(2), COVARIANCE))


def sampled(sampler, hole=(False, True), under=0.0):
    torch.manual_seed(0)
    known = torch.tensor([KNOWN, under]).expand(SHAPE)
    problem = samplers.Problem(known, torch.tensor(hole).expand(SHAPE), torch.randn_like)
    return sampler(torch.randn(SHAPE) * sigma(1000), problem).reshape(-1, 2)


@pytest.mark.parametrize(
    "sampler",
    [
        lambda x, problem: samplers.ddim(exact, x, EVERY_STEP),
        lambda x, problem: samplers.resampled_ddim(exact, x, problem, EVERY_STEP, 1),
        lambda x, problem: samplers.repaint(exact, x, problem, samplers.with_jumps(EVERY_STEP, visits=2)),
        lambda x, problem: samplers.copaint(exact, x, problem, EVERY_STEP, descents=1),
    ],
    ids=["ddim", *SAMPLERS],
)
def test_with_nothing_known_they_draw_from_the_prior(sampler):
    draws = sampled(sampler, hole=(True, True))
    assert draws.mean(0).tolist() == pytest.approx([MEAN, MEAN], abs=0.015)
    assert draws.std(0).tolist() == pytest.approx([SPREAD, SPREAD], rel=0.06)
    assert draws.T.corrcoef()[0, 1].item() == pytest.approx(CORRELATION, abs=0.03)


@pytest.mark.parametrize("name", SAMPLERS)
def test_with_their_papers_settings_a_fill_comes_near_its_conditional_law_and_ignores_what_it_covers(name):
    """None is exact, even with an exact denoiser: docs/apldiff.md gives each one's bias."""
    draws = sampled(SAMPLERS[name])
    assert (draws[:, 0] == KNOWN).all()
    assert draws[:, 1].mean().item() == pytest.approx(TRUE_MEAN, abs=0.3 * (TRUE_MEAN - MEAN))
    assert draws[:, 1].std().item() == pytest.approx(TRUE_SPREAD, rel=0.3)
    assert torch.equal(draws, sampled(SAMPLERS[name], under=-0.9))


def test_resampling_and_finer_steps_bring_algorithm_2_to_the_conditional_law():
    def fill(steps, resamplings):
        return sampled(lambda x, problem: samplers.resampled_ddim(exact, x, problem, steps, resamplings))[:, 1]

    once, fine = fill(respaced(250, 5, 250), 0), fill(EVERY_STEP, 8)
    assert abs(fine.mean() - TRUE_MEAN) < 0.03 < 0.1 < abs(once.mean() - TRUE_MEAN)
    assert fine.std().item() == pytest.approx(TRUE_SPREAD, rel=0.06)


def test_repaint_takes_the_2410_steps_of_its_paper():
    walk = samplers.with_jumps(respaced(250, 1, 250))
    assert (walk[0], walk[-1], sum(end < start for start, end in pairwise(walk))) == (1000, 0, 2410)


@pytest.mark.parametrize("step", [2, 50, 1000])
def test_the_variance_bounds_are_those_of_ho_et_al(step):
    beta = 1e-4 + (0.02 - 1e-4) * (step - 1) / 999
    now, before = (1 / (1 + sigma(at) ** 2) for at in (step, step - 1))
    bounds = [log_variance(SIGMAS[step], SIGMAS[step - 1], share).exp().item() * before for share in (0, 1)]
    assert bounds == pytest.approx([beta * (1 - before) / (1 - now), beta], rel=1e-3)


def test_the_coarse_picture_comes_from_known_pixels_alone():
    hole = torch.zeros(1, 1, 32, 32, dtype=torch.bool)
    hole[..., 7:22, 9:23] = True
    picture, coarse_hole = scales.reduced(torch.where(hole, 1.0, 0.25).expand(1, 3, 32, 32), hole)
    assert coarse_hole.any() and torch.allclose(picture.masked_select(~coarse_hole), torch.tensor(0.25))
