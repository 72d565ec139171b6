"""A blue-green landscape: azurite peaks over a lake, with scrolling clouds and a pagoda."""

import numpy as np

from inpaint_app.engine.arrays import Array, Pixels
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
    Wall,
    box,
    curve,
    mix,
    spiral,
    tones,
)
from inpaint_app.engine.demo.motifs import LEAF, pearls, rosette

SKY = (226, 200, 148)
LAKE = (158, 184, 158)
PINE = (34, 76, 62)
EARTH = (190, 146, 84)


def paint() -> Pixels:
    wall = Wall((1024, 1536), SKY, seed=2)
    wall.wash(box(0j, 1536 + 1024j), [mix(SKY, OCHRE, 0.6), SKY, mix(SKY, CHALK, 0.4), LAKE, mix(LAKE, AZURITE, 0.3)])
    wall.fill(1020 + 190j + CIRCLE * 54, CINNABAR, 1.5, SIENNA)
    for x in np.linspace(40, 1500, 13):
        ridge = _ridge(wall, x + 590j, wall.rng.uniform(110, 170), wall.rng.uniform(130, 270))
        wall.wash(ridge, [mix(AZURITE, SKY, 0.4), mix(MALACHITE, SKY, 0.4)], [0.9, 0.6, 0])
    for row, y in enumerate(np.arange(660, 960, 13)):
        for x in np.arange(row % 2 * 19, 1536, 38):
            if np.sin(x / 130 + y / 23) + wall.rng.normal(0, 0.3) > -0.3:
                wall.line(x + 1j * y + curve([0, 8 - 1j, 19 - 10j, 30 - 1j, 38], 2), mix(LAKE, AZURITE, 0.5), 1)
    _range(wall, 1290 + 650j, 250, 430)
    _cloud(wall, 1250 + 450j, 1.0)
    _range(wall, 420 + 660j, 330, 560)
    _cloud(wall, 190 + 440j, 1.15)
    _cloud(wall, 660 + 330j, 0.9)
    _cloud(wall, 1380 + 180j, -0.8)
    _range(wall, 130 + 830j, 240, 270)
    _range(wall, 1400 + 850j, 200, 250)
    _range(wall, 1040 + 770j, 150, 90)
    _pagoda(wall, 1040 + 716j)
    _range(wall, 1060 + 800j, 150, 62)
    _range(wall, 440 + 915j, 190, 130)
    for foot, height in (
        (905 + 800j, 80),
        (1170 + 805j, 105),
        (560 + 915j, 150),
        (625 + 925j, 105),
        (1300 + 905j, 140),
    ):
        _pine(wall, foot, height)
    _boat(wall, 830 + 870j, 1)
    _boat(wall, 800 + 700j, 0.55)
    for bird in 690 + 120j + np.arange(7) * (31 + 19j) + wall.rng.normal(0, 9, 7) * 1j:
        wall.line(bird + curve([-13 - 4j, -5 - 8j, 1j, 1j, 6 - 9j, 14 - 8j], 2), INK, 2.2)
    _borders(wall)
    return wall.aged()


def _ridge(wall: Wall, foot: complex, reach: float, height: float) -> Array:
    across = np.linspace(-1, 1, 19)
    rise = (1 - np.abs(across) ** 1.25) ** 1.3 * (1 + wall.rng.normal(0, 0.055, 19))
    return foot + curve(reach * (across + wall.rng.normal(0, 0.03, 19)) - 1j * height * rise)


def _range(wall: Wall, foot: complex, reach: float, height: float) -> None:
    """Rows of peaks, lower and wider apart towards the viewer."""
    rng = wall.rng
    for row, count in enumerate((1, 2, 3, 4, 5)[: 5 if height > 200 else 3]):
        for x in rng.permutation(np.linspace(-1, 1, count)) * row / 5.5 + rng.normal(0, 0.05, count):
            tall = height * 0.76**row * rng.uniform(0.85, 1.05) * (1 - 0.25 * abs(x))
            base = foot + x * reach + 1j * row * height * 0.026
            ridge = _ridge(wall, base, reach * 0.62 * 0.86**row, tall)
            top = mix(AZURITE, MALACHITE, rng.choice([0, 0.1, 0.75]))
            wall.wash(ridge, [top, mix(top, MALACHITE, 0.6), mix(MALACHITE, SKY, 0.2), EARTH, SKY], [1] * 6 + [0.1])
            wall.line(ridge[12:-12], INK, 2.2)
            for fold in (0.82, 0.62, 0.42):
                crease = _ridge(wall, base + rng.normal(0, reach * 0.03), reach * 0.5 * fold * 0.86**row, tall * fold)
                wall.wash(crease, [mix(top, PINE, 0.3), MALACHITE], [0.7, 0.15, 0])
                wall.line(crease[rng.integers(25, 60) : rng.integers(90, 130)], mix(INK, top, 0.3), 1.4)
                wall.line(crease[rng.integers(40, 60) : 80] + 2 + 2j, OCHRE, 1.1)
            for spot in ridge[rng.integers(30, 120, 3)]:
                for tree in spot + rng.normal(0, 5, 3) + 3j:
                    wall.fill(tree + LEAF * -1j * rng.uniform(10, 19), PINE)


def _cloud(wall: Wall, head: complex, scale: float) -> None:
    """Scrolls with a tail, which trails to the left when `scale` is negative."""

    def placed(path: Array) -> Array:
        return head + path.real * scale + 1j * path.imag * abs(scale)

    upper, lower = (
        curve([-10j, 90 - 14j, 150 + 26j, 220 + 4j, 290 + 14j]),
        curve([290 + 14j, 220 + 16j, 140 + 52j, 30j]),
    )
    wall.fill(placed(np.concatenate([upper, lower])), CHALK, 1.5, SIENNA)
    wall.line(placed((upper[:32] + lower[::-1]) / 2), mix(CHALK, CINNABAR, 0.4), 3)
    for eye, radius in (
        (-4 - 22j, 29),
        (40 - 8j, 25),
        (-46 - 2j, 26),
        (-80 + 16j, 17),
        (72 + 14j, 19),
        (28 + 24j, 22),
        (-18 + 18j, 27),
    ):
        puff = placed(eye + radius * (CIRCLE.real * 1.2 + 0.85j * CIRCLE.imag))
        wall.banded(puff, puff.mean() + 4j, [CHALK, mix(CHALK, CINNABAR, 0.12), mix(CHALK, CINNABAR, 0.3)])
        coil = spiral(-1.5) * 1j
        wall.line(placed(eye + radius * (coil.real + 0.75j * coil.imag)), SIENNA, 1.5)


def _pine(wall: Wall, foot: complex, height: float) -> None:
    rng = wall.rng
    trunk = foot + curve(np.linspace(0, -1j, 6) + rng.normal(0, 0.06, 6)) * height
    wall.fill(foot + CIRCLE.real * height * 0.3 + CIRCLE.imag * 7j, EARTH, 1.2)
    wall.line(trunk, INK, height / 14)
    wall.line(trunk, SIENNA, height / 24)
    for index, fork in enumerate(trunk[19::4]):
        tip = fork + (-1) ** index * height * 0.3 * (1 - index / 7.5)
        wall.line(curve([fork, (fork + tip) / 2 - 6j, tip], 2), INK, 2.4)
        for tuft in tip + height * np.array([-0.09, 0.09, -0.03j]):
            fan = np.exp(-1j * np.linspace(0, np.pi, 11))
            needles = tuft + height * (0.12 * fan.real + 0.075j * fan.imag)
            wall.fill(needles, mix(PINE, MALACHITE, 0.45))
            wall.rule(np.stack([needles, np.full(11, tuft)], 1).ravel(), PINE, 0.5)


def _pagoda(wall: Wall, foot: complex) -> None:
    for storey in range(5):
        reach = 42 - 5.5 * storey
        wall.fill(foot + box(-reach + 0j, reach - 30j), CHALK)
        wall.fill(foot + box(-6 + 0j, 6 - 19j), SOOT)
        for post in np.linspace(-reach, reach, 4):
            wall.rule(foot + post + np.array([0, -30j]), CINNABAR, 3.5)
        wall.rule(foot + np.array([-reach - 6, reach + 6]) - 7j, CINNABAR, 2)
        eave = curve([-42j, reach * 0.6 - 43j, reach + 4 - 30j, reach + 27 - 35j, reach + 14 - 23j, -24j], 2)
        wall.fill(foot + np.concatenate([eave, -eave[::-1].conj()]), mix(AZURITE, SOOT, 0.5), 1.3)
        for rib in np.linspace(-1, 1, 11):
            wall.rule([foot + rib * reach * 0.6 - 40j, foot + rib * (reach + 8) - 26j], LAKE, 0.5)
        foot -= 40j
    wall.rule([foot, foot - 42j], SIENNA, 2)
    for ring in range(4):
        wall.fill(foot - 7j * (ring + 1) + CIRCLE.real * (8 - 1.5 * ring) + 2.5j * CIRCLE.imag, OCHRE, 1)


def _boat(wall: Wall, at: complex, scale: float) -> None:
    sail = curve([2 - 84j, 2 - 84j, 38 - 76j, 38 - 76j, 48 - 44j, 36 - 14j, 36 - 14j, 2 - 14j, 2 - 14j], 2)
    wall.fill(at + sail * scale, CHALK, 1.3)
    for y in (-28j, -42j, -56j, -70j):
        wall.rule(at + scale * np.array([2 + y, 41 + y + 2j]), SIENNA, 0.5)
    wall.rule(at + scale * np.array([2, 2 - 94j]), INK, 2 * scale)
    wall.fill(at + scale * (-22 + 16 * CIRCLE[20:]), OCHRE, 1.3)
    wall.fill(at + scale * curve([-62 - 13j, -40 + 11j, 40 + 11j, 64 - 15j, 30 - 2j, -30 - 2j, -62 - 13j]), SIENNA, 1.5)


def _borders(wall: Wall) -> None:
    wall.fill(box(950j, 1536 + 1024j), SIENNA)
    for index, x in enumerate(np.linspace(0, 1536, 15)):
        rosette(wall, x + 1024j, 54, [MALACHITE, CINNABAR] if index % 2 else [AZURITE, OCHRE], 10)
        wall.banded(x + 55 + 964j + LEAF * 42j, x + 55 + 964j, tones(OCHRE))
    wall.fill(box(0j, 1536 + 26j), CINNABAR)
    for y in (36j, 954j):
        wall.rule([y, 1536 + y], PLASTER, 25)
        wall.rule([y, 1536 + y], SOOT, 18)
        pearls(wall, np.arange(8, 1536, 16) + y, 5.4)
