"""A ceiling in the manner of Tang Dunhuang: a lotus medallion inside nested borders."""

import numpy as np

from inpaint_app.engine.arrays import Pixels
from inpaint_app.engine.demo.brush import (
    AZURITE,
    CHALK,
    CINNABAR,
    CIRCLE,
    INK,
    MALACHITE,
    OCHRE,
    PLASTER,
    SIENNA,
    SOOT,
    Colour,
    Wall,
    box,
    curve,
    mix,
    spiral,
    tones,
)
from inpaint_app.engine.demo.motifs import LEAF, PETAL, TREFOIL, around, pearls, rosette

CENTRE = 640 + 640j
SIDES = around(4)
CYCLE = (MALACHITE, CINNABAR, AZURITE, OCHRE)


def paint() -> Pixels:
    wall = Wall((1280, 1280), SIENNA, seed=1)
    _valance(wall)
    _beading(wall, 556)
    _vine(wall)
    _frame(wall, 446, MALACHITE)
    _half_flowers(wall)
    _beading(wall, 372)
    _lozenges(wall)
    _frame(wall, 314, CHALK)
    _medallion(wall)
    return wall.aged()


def _frame(wall: Wall, reach: float, colour: Colour) -> None:
    """A square that hides whatever the border outside it let stray inwards."""
    square = CENTRE + box(-1 - 1j, 1 + 1j) * reach
    wall.fill(square, colour)
    wall.rule(square, INK, 1.5)


def _beading(wall: Wall, reach: float) -> None:
    _frame(wall, reach + 3, CHALK)
    _frame(wall, reach - 1, SOOT)
    row = np.linspace(-1, 1, int(reach / 8), endpoint=False) + 1j
    pearls(wall, CENTRE + np.outer(SIDES, row * (reach - 10)).ravel(), 5.6)


def _valance(wall: Wall) -> None:
    for side in SIDES:
        for index, x in enumerate(np.linspace(-558, 558, 19)):
            root = CENTRE + side * (x + 556j)
            wall.rule([root, root + side * 70j], CHALK, 1.5)
            wall.banded(root + side * (54j + PETAL * 24j), root + side * 54j, tones(OCHRE)[:3])
            if index:
                pennant = curve([-30, -30, 78j, 78j, 30, 30], 2)
                root -= side * 31
                wall.banded(root + side * pennant, root, tones(CYCLE[index % 3]))
                wall.banded(root + side * TREFOIL * 26j, root, tones(CYCLE[(index + 1) % 3])[:3])
        rosette(wall, CENTRE + side * (600 + 600j), 38, [MALACHITE, OCHRE], 6)


def _vine(wall: Wall) -> None:
    _frame(wall, 537, CINNABAR)
    for side in SIDES:
        along = np.linspace(-448, 448, 160)
        stem = CENTRE + side * (along + 1j * (492 + 30 * np.sin(along * np.pi / 112)))
        wall.rule(stem, INK, 6)
        wall.rule(stem, CHALK, 3.5)
        for index, x in enumerate(np.arange(-392, 393, 112)):
            flip = 1j if index % 2 else -1j
            heart = CENTRE + side * (x + 492j + 5 * flip)
            coil = spiral(1.05, 0.5) * -38j
            coil = side * (coil.real + flip * coil.imag)
            for at in (4, 10, 15, 20, 30, 35, 40, 45):
                heading = (coil[at + 1] - coil[at]) / abs(coil[at + 1] - coil[at])
                way = (heading + 0.9 * coil[at] / abs(coil[at])) * (26 if at in (10, 15, 35, 40) else 17)
                root = heart + coil[at]
                wall.banded(root + LEAF * way, root, tones(AZURITE if at % 10 else MALACHITE)[1:3], 1.2)
            wall.line(heart + coil, CHALK, 3.5)
            rosette(wall, heart, 24, [AZURITE if index % 2 else MALACHITE], 6)
    for corner in CENTRE + SIDES * (492 + 492j):
        wall.fill(corner + box(-45 - 45j, 45 + 45j), SOOT)
        rosette(wall, corner, 43, [AZURITE, CINNABAR])


def _half_flowers(wall: Wall) -> None:
    _frame(wall, 438, mix(PLASTER, CHALK, 0.5))
    for side in SIDES:
        for index, x in enumerate(np.linspace(-372, 372, 7)[1:]):
            between = CENTRE + side * (x - 62 + 437j)
            for turn in (-1, 1, 0):
                leaf = LEAF * side * -1j * np.exp(0.95j * turn) * (32 if turn else 42)
                wall.banded(between + leaf, between, tones(MALACHITE if turn else OCHRE)[1:3])
            colours = [AZURITE, CINNABAR] if index % 2 else [CINNABAR, MALACHITE]
            rosette(wall, CENTRE + side * (x + 374j), 57, colours, 10)


def _lozenges(wall: Wall) -> None:
    _frame(wall, 353, SIENNA)
    diamond = curve(np.repeat([1, 1j, -1, -1j, 1], 2), 2) * 19
    for side in SIDES:
        for index, x in enumerate(np.linspace(-333, 333, 19)[1:]):
            heart = CENTRE + side * (x + 333j)
            wall.banded(heart + diamond, heart, tones(CYCLE[index % 4]))


def _medallion(wall: Wall) -> None:
    _frame(wall, 308, mix(MALACHITE, CHALK, 0.12))
    for corner in SIDES * (1 + 1j):
        root, way = CENTRE + corner * 304, -corner / abs(corner)
        heart = root + way * 62
        for turn in (-0.9, 0.9):
            wall.banded(heart + LEAF * way * np.exp(1j * turn) * 112, heart, tones(AZURITE))
        wall.banded(heart + way * PETAL * 70, heart, tones(OCHRE))
        rosette(wall, heart, 43, [CINNABAR, OCHRE])
    for phase, inner, length, shape, colour in (
        (0.5, 178, 112, PETAL, SIENNA),
        (0, 150, 148, TREFOIL, AZURITE),
        (0.5, 112, 112, TREFOIL, CINNABAR),
        (0, 84, 92, PETAL, MALACHITE),
    ):
        for way in around(8, phase):
            root = CENTRE + way * inner
            wall.banded(root + shape * way * length, root + way * length * 0.25, tones(colour), 2.4)
            bud = root + way * length * 0.3
            wall.banded(bud + PETAL * way * length * 0.36, bud, [CHALK, OCHRE, CINNABAR])
            if shape is TREFOIL:
                for scroll in (spiral(1.6), spiral(1.6).conj()):
                    eye = 0.38 + 0.3j * np.sign(scroll[1].imag)
                    wall.line(root + way * length * (eye - 0.12 * scroll), CHALK, 3)
    wall.fill(CENTRE + CIRCLE * 106, CHALK, 2)
    wall.fill(CENTRE + CIRCLE * 102, SOOT)
    pearls(wall, CENTRE + around(36) * 93, 6)
    wall.fill(CENTRE + CIRCLE * 84, CINNABAR, 2, CHALK)
    rosette(wall, CENTRE, 82, [AZURITE, OCHRE, MALACHITE])
