"""Every libvips call: read, orient, tile, crop, patch and write. Nothing here touches the database."""

from typing import TypeAlias

import pyvips

# Uploads come from many hands; libvips' unfuzzed loaders (SVG, MATLAB and so on) are not for photographs.
pyvips.block_untrusted_set(True)
# Its cache is keyed by file name, and would answer for a file that has since been replaced.
pyvips.cache_set_max(0)

Image: TypeAlias = pyvips.Image
TILE = 512
# (column, row)
Cell = tuple[int, int]
