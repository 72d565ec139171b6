"""The coherence histogram loss (Eq. 12): a filled patch should hold the colours of some intact one."""

import torch
from torch import Tensor
from torch.nn import functional as F

BINS = 12
# The paper's layers.
PATCHES = (8, 16)
# A match this far off counts for 1 / e, so that a colour which the crop lacks is not forced to one that it has.
UNLIKE = 0.05


def histogram_loss(picture: Tensor, hole: Tensor) -> Tensor:
    """Histograms are soft and cumulative, so their distance is how far the colours would have to move."""
    edges = torch.arange(BINS, device=picture.device, dtype=picture.dtype)
    above = F.hardtanh(picture.permute(0, 2, 3, 1)[..., None] * BINS - edges, 0, 1).flatten(3).permute(0, 3, 1, 2)
    losses = []
    for side in PATCHES:
        histograms, filled = (F.avg_pool2d(each, side).flatten(2).mT.float() for each in (above, hole))
        with torch.no_grad():
            nearest = (torch.cdist(histograms, histograms, p=1) + 1e6 * (filled.mT > 0)).min(2)
            match = histograms.gather(1, nearest.indices[..., None].expand_as(histograms))
            weight = filled[..., 0] * (-nearest.values / (3 * BINS * UNLIKE)).exp()
        losses.append(((histograms - match).abs().mean(2) * weight).mean())
    return torch.stack(losses).mean()
