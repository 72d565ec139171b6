"""A Pompeian wall: red and ochre panels with garlands, a meander, and doves at a basin."""

import numpy as np

from inpaint_app.engine.arrays import Array, Pixels
from inpaint_app.engine.demo.brush import (
    AZURITE,
    CHALK,
    CIRCLE,
    INK,
    MALACHITE,
    OCHRE,
    SIENNA,
    SOOT,
    Colour,
    Wall,
    box,
    curve,
    mirrored,
    mix,
    spiral,
)
from inpaint_app.engine.demo.motifs import LEAF, PETAL, around

RED = (158, 44, 32)
OLIVE = (62, 88, 52)
SAGE = (156, 176, 118)
GOLD = (226, 184, 100)
SKY = (132, 170, 170)
KEY = np.array([5j, 0, 5, 5 + 3.4j, 3.3 + 3.4j, 3.3 + 1.7j, 1.7 + 1.7j, 1.7 + 5j, 6.7 + 5j])


def paint() -> Pixels:
    wall = Wall((1024, 1536), SOOT, seed=3)
    for left, right, colour in ((22, 372, OCHRE), (468, 1068, RED), (1164, 1514, OCHRE)):
        _panel(wall, left, right, colour)
    _picture(wall, 768 + 585j)
    for left, right, sag in ((500, 768, 105), (768, 1036, 105), (54, 340, 135), (1196, 1482, 135)):
        _garland(wall, left + 205j, right + 205j, sag)
    for x in (500, 768, 1036, 54, 340, 1196, 1482):
        _knot(wall, x + 205j, RED if x < 400 or x > 1100 else CHALK)
    for x, facing in ((197, 1), (1339, -1)):
        _roundel(wall, x + 570j, facing)
    for x in (420, 1116):
        _candelabrum(wall, x)
    _frieze(wall)
    _dado(wall)
    return wall.aged()


def _panel(wall: Wall, left: int, right: int, colour: Colour) -> None:
    panel = box(left + 150j, right + 826j)
    wall.wash(panel, [mix(colour, INK, 0.12), colour, colour, mix(colour, SIENNA, 0.3)])
    wall.rule(panel, CHALK, 2.5)
    trim = GOLD if colour == RED else RED
    inner = box(left + 30 + 180j, right - 30 + 796j)
    wall.rule(inner, trim, 1.5)
    for start, end in zip(inner, inner[1:], strict=False):
        outward = (end - start) / abs(end - start) * -1j
        for root in np.linspace(start, end, int(abs(end - start) / 19))[1:-1]:
            for turn in (-0.75, 0, 0.75):
                wall.fill(root + LEAF * outward * np.exp(1j * turn) * (11 if turn else 16), trim)


def _leaf(wall: Wall, root: complex, way: complex, light: float) -> None:
    colour = mix(OLIVE, SAGE, light)
    wall.fill(root + LEAF * way, mix(colour, INK, 0.25))
    wall.fill(root + LEAF[:16] * way, colour)


def _ball(wall: Wall, centre: complex, radius: float, colour: Colour) -> None:
    """Lit from the upper left, in a few strokes of lighter paint."""
    for shrink, tone in ((1, mix(colour, INK, 0.45)), (0.84, colour), (0.5, mix(colour, CHALK, 0.3)), (0.16, CHALK)):
        wall.fill(centre + radius * (CIRCLE * shrink - (1 - shrink) * (0.35 + 0.4j)), tone)


def _garland(wall: Wall, start: complex, end: complex, sag: float) -> None:
    rng = wall.rng

    def hang(along: Array) -> Array:
        girth = (4 + 9 * np.sin(np.pi * along)) * (rng.normal(size=len(along)) + 1j * rng.normal(size=len(along)))
        return np.asarray(start + (end - start) * along + 4j * sag * along * (1 - along) + 0.8 * girth)

    along = rng.random(230)
    headings = np.angle((end - start + 4j * sag * (1 - 2 * along)) * np.sign(0.5 - along)) + rng.normal(0, 0.6, 230)
    for index, (root, heading) in enumerate(zip(hang(along), headings, strict=True)):
        _leaf(wall, root, np.exp(1j * heading) * rng.uniform(20, 32), index / 230 * rng.uniform(0.3, 1))
    for index, spot in enumerate(hang(np.linspace(0.12, 0.88, 15))):
        if index % 3:
            _ball(wall, spot, rng.uniform(7, 12), (GOLD, (204, 96, 56), (112, 62, 88))[rng.integers(3)])
        else:
            _blossom(wall, spot, 11)


def _blossom(wall: Wall, centre: complex, radius: float) -> None:
    for way in around(6, wall.rng.random()):
        wall.fill(centre + PETAL * way * radius, CHALK)
    wall.fill(centre + CIRCLE * radius * 0.28, OCHRE)


def _knot(wall: Wall, at: complex, ribbon: Colour) -> None:
    for side in (-1, 1):
        sway = side * np.array([0, 14, -4, 18, 2, 12]) + wall.rng.normal(0, 3, 6)
        wall.line(at + curve(sway + 1j * np.linspace(0, 150, 6)), ribbon, 4)
        wall.line(at + PETAL * (side * 22 - 14j), ribbon, 3)
    _ball(wall, at, 9, GOLD)


def _dove(wall: Wall, feet: complex, scale: float, colour: Colour) -> None:
    """Facing left when `scale` is negative."""

    def placed(points: list[complex] | Array) -> Array:
        path = curve(points)
        return feet + path.real * scale + 1j * path.imag * abs(scale)

    for leg in (-3, 5):
        wall.line(placed([leg - 2 - 16j, leg - 2 - 6j, leg, leg + 6]), RED, 2.2)
    wall.fill(placed([31 - 66j, 46 - 60j, 46 - 60j, 31 - 58j]), OCHRE)
    back = [-72 - 12j, -34 - 32j, -4 - 50j, 12 - 52j, 14 - 72j, 32 - 73j, 36 - 60j]
    body = placed([*back, 30 - 54j, 36 - 34j, 16 - 10j, -22 - 12j, -68 - 3j, -72 - 12j])
    wall.wash(body, [mix(colour, CHALK, 0.4), colour, mix(colour, INK, 0.35)])
    wall.line(body, mix(colour, INK, 0.6), 1.2)
    for feather in range(6):
        quill = placed([16 - 36j + 2j * feather, -4 - 46j + 5j * feather, -52 + 5 * feather - 22j + 0.6j * feather])
        wall.line(quill, mix(colour, INK, 0.45), 5 * abs(scale))
        wall.line(quill - 1.5j, mix(colour, CHALK, 0.4), 3 * abs(scale))
    wall.fill(placed(27 - 65j + CIRCLE * 1.8), INK)


def _sprig(wall: Wall, stem: Array, leaf: float, light: float) -> None:
    wall.line(stem, mix(OLIVE, SIENNA, 0.5), 2)
    headings = np.angle(np.gradient(stem))
    for index in range(4, len(stem), 2):
        turn = (0.7 if index % 4 else -0.7) + wall.rng.normal(0, 0.2)
        _leaf(wall, stem[index], leaf * np.exp(1j * (headings[index] + turn)), light * wall.rng.uniform(0.4, 1))


def _picture(wall: Wall, centre: complex) -> None:
    rng, corner = wall.rng, 205 + 172j
    for margin, colour in ((16, SOOT), (8, GOLD), (4, SIENNA)):
        wall.fill(centre + box(-corner - margin * (1 + 1j), corner + margin * (1 + 1j)), colour)
    wall.wash(centre + box(-corner, corner), [mix(SKY, AZURITE, 0.25), SKY, mix(SKY, CHALK, 0.6), SAGE, OLIVE])
    for index, x in enumerate(rng.permutation(np.linspace(-165, 165, 34))):
        height = rng.uniform(70, 130) + abs(x) * rng.uniform(0.4, 1.1)
        stem = centre + x + 160j + curve([0, rng.normal(0, 9) - 0.5j * height, rng.uniform(-18, 18) - 1j * height])
        _sprig(wall, stem, 23, 0.25 + index / 45)
        if index % 2:
            _blossom(wall, stem[-1], 8)
    profile = mirrored(curve([112j, 8 + 112j, 44 + 86j, 56 + 14j, 72 + 24j, 84 + 10j, 122 + 16j, 132 + 52j, 142 + 54j]))
    for shrink, shade in ((1, 0.5), (0.9, 0.3), (0.7, 0.13), (0.4, 0)):
        wall.fill(
            centre + 22j + 1j * profile.real + profile.imag * shrink - 5 * (1 - shrink), mix(CHALK, SIENNA, shade)
        )
    for x in np.linspace(-1, 1, 13):
        wall.line(centre + curve([x * 102 + 36j, x * 84 + 58j, x * 26 + 72j]), mix(CHALK, SIENNA, 0.5), 1.6)
    wall.fill(centre + 22j + CIRCLE.real * 116 + CIRCLE.imag * 17j, CHALK, 1.5, SIENNA)
    wall.fill(centre + 22j + CIRCLE.real * 103 + CIRCLE.imag * 11j, mix(SKY, AZURITE, 0.3))
    _dove(wall, centre - 78 + 14j, 1.15, CHALK)
    _dove(wall, centre + 84 + 32j, -1.2, (150, 152, 168))


def _roundel(wall: Wall, centre: complex, facing: int) -> None:
    wall.fill(centre + CIRCLE * 104, RED)
    wall.fill(centre + CIRCLE * 86, mix(SOOT, AZURITE, 0.3), 2.5, CHALK)
    for way in around(40):
        wall.fill(centre + way * 95 + CIRCLE * 3.4, GOLD)
    _sprig(wall, centre + curve([-58 * facing + 48j, 30j, 56 * facing + 34j]), 21, 1)
    _dove(wall, centre + 10 * facing + 34j, 0.95 * facing, CHALK)
    for offset in (-10 + 58j, 8 + 62j, 24 + 55j):
        _ball(wall, centre + offset, 7, (204, 96, 56))


def _candelabrum(wall: Wall, x: int) -> None:
    wall.rule([x + 170j, x + 820j], OCHRE, 5)
    wall.rule([x - 1 + 170j, x - 1 + 820j], CHALK, 1.5)
    for index, node in enumerate(x + 1j * np.linspace(215, 815, 9)):
        for side in (-1, 1):
            if index % 2:
                coil = curve([0, 2 - 20j, 14 - 40j]), 22 - 28j + spiral(1.5) * (-8 - 12j)
                tendril = np.concatenate(coil)
                wall.line(node + side * tendril.real + 1j * tendril.imag, GOLD, 2.2)
                _blossom(wall, node + side * 22 - 28j, 5)
            else:
                for way in (side * 32 - 14j, side * 22 - 32j):
                    _leaf(wall, node, way, 0.9)
        wall.fill(node + CIRCLE.real * 15 + CIRCLE.imag * 4j, GOLD, 1, SIENNA)
        _ball(wall, node + 9j, 6, OCHRE)


def _frieze(wall: Wall) -> None:
    wall.fill(box(0j, 1536 + 136j), mix(CHALK, OCHRE, 0.15))
    wall.fill(box(14j, 1536 + 96j), mix(SOOT, AZURITE, 0.2))
    meander = (np.arange(-8, 1536, 73.7)[:, None] + KEY * 11).ravel() + 27j
    wall.rule(meander + 3 + 3j, RED, 7)
    wall.rule(meander, CHALK, 6)
    for x in np.arange(0, 1560, 32):
        wall.fill(x + 104j + PETAL * 27j, mix(MALACHITE, CHALK, 0.2), 1.3, SIENNA)
        wall.fill(x + 106j + PETAL * 15j, CHALK)
        wall.fill(x + 16 + 110j + LEAF * 22j, RED)
    wall.rule([104j, 1536 + 104j], RED, 3)


def _dado(wall: Wall) -> None:
    for y, colour, width in ((852j, mix(MALACHITE, OLIVE, 0.5), 24), (840j, CHALK, 3), (865j, GOLD, 3)):
        wall.rule([y, 1536 + y], colour, width)
    for x in (197, 618, 918, 1339):
        for lean in wall.rng.permutation(np.linspace(-1, 1, 15)):
            height = wall.rng.uniform(100, 135) * (1 - 0.35 * abs(lean))
            blade = (
                x + 1012j + curve([lean * 8, lean * 40 - 1j * height, lean * 110 - 1j * height * (1 - 0.3 * abs(lean))])
            )
            wall.line(blade, mix(OLIVE, SAGE, wall.rng.uniform(0.2, 1)), 5)
            if wall.rng.random() < 0.3:
                _blossom(wall, blade[-1], 8)
    for x in (420, 768, 1116):
        wall.rule(x + 944j + around(4)[[0, 1, 2, 3, 0]] * 50, GOLD, 2)
        _blossom(wall, x + 944j, 22)
