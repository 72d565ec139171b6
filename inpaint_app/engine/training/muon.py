"""Muon (Jordan et al. 2024) for filters, with Adam for gains and biases.

torch.optim.Muon takes only matrices and always iterates in bfloat16, which many CPUs emulate slowly.
"""

from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor

from inpaint_app.engine.devices import has_bfloat16


def orthogonalise(matrix: Tensor) -> Tensor:
    """Push every singular value towards 1 with five quintic Newton-Schulz steps."""
    tall = matrix.shape[0] > matrix.shape[1]
    x = (matrix.T if tall else matrix) / (matrix.norm() + 1e-12)
    if has_bfloat16(x.device):
        x = x.bfloat16()
    for _ in range(5):
        gram = x @ x.T
        x = torch.addmm(x, torch.addmm(gram, gram, gram, beta=-4.775, alpha=2.0315), x, beta=3.4445)
    return (x.T if tall else x).to(matrix.dtype)


class Muon(torch.optim.Optimizer):
    def __init__(self, parameters: Iterable[Tensor], lr: float, vector_lr: float, decay: float = 0.02) -> None:
        everything = list(parameters)
        groups: list[dict[str, Any]] = [
            {"params": [p for p in everything if p.ndim > 1]},
            {"params": [p for p in everything if p.ndim <= 1], "lr": vector_lr},
        ]
        super().__init__(groups, {"lr": lr, "decay": decay})

    @torch.no_grad()
    def step(self) -> None:  # type: ignore[override]
        filters, vectors = self.param_groups
        for p in (p for p in filters["params"] if p.grad is not None):
            momentum = self.state[p].setdefault("momentum", torch.zeros_like(p)).lerp_(p.grad, 0.08)
            update = orthogonalise(p.grad.lerp(momentum, 0.92).reshape(len(p), -1))
            p.mul_(1 - filters["lr"] * filters["decay"]).sub_(update.reshape(p.shape), alpha=filters["lr"])
        for p in (p for p in vectors["params"] if p.grad is not None):
            momentum = self.state[p].setdefault("momentum", torch.zeros_like(p)).lerp_(p.grad, 0.1)
            square = self.state[p].setdefault("square", p.grad.square()).lerp_(p.grad.square(), 0.01)
            p.addcdiv_(momentum, square.sqrt() + 1e-10, value=-vectors["lr"])
