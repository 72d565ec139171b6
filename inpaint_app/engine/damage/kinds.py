"""What can be asked of the simulator. Light enough for forms and argument parsers to import."""

from dataclasses import dataclass

PHOTOGRAPHED_KINDS = ("peeling", "wrinkle", "crack", "mould")
KINDS = (*PHOTOGRAPHED_KINDS, "random")
# For procedural damage. A photograph brings its own coverage.
DEFAULT_COVERAGE = {"peeling": 0.10, "wrinkle": 0.05, "crack": 0.04, "mould": 0.10, "random": 0.20}
MAX_COVERAGE = 0.9
MIN_SIDE = 8


class SimulationError(ValueError):
    """A request that cannot be met; the message is for the user."""


@dataclass(frozen=True)
class Options:
    """`low` and `high` are grey levels of the sample photograph, found automatically when None."""

    low: float | None = None
    high: float | None = None
    # Peeling from a photograph: transfer its colour, where Eq. 3 transfers its grey.
    keep_colour: bool = False
    # Eq. 11's alpha, and the least weight that any mould gets.
    mould_strength: float = 1.5
    mould_floor: float = 0.5

    def __post_init__(self) -> None:
        for name, level in (("low", self.low), ("high", self.high)):
            if level is not None and not 0 <= level <= 255:
                raise SimulationError(f"The {name} threshold is a grey level from 0 to 255, not {level:g}.")
        if self.low is not None and self.high is not None and self.low >= self.high:
            raise SimulationError(f"The low threshold ({self.low:g}) must be below the high one ({self.high:g}).")
        if not 0 < self.mould_strength <= 255:
            raise SimulationError(f"Mould strength must be above 0 and at most 255, not {self.mould_strength:g}.")
        if not 0 <= self.mould_floor <= 1:
            raise SimulationError(f"The mould floor is a weight from 0 to 1, not {self.mould_floor:g}.")

    @property
    def has_thresholds(self) -> bool:
        return self.low is not None or self.high is not None


def check_request(kind: str, seed: int, coverage: float | None) -> None:
    if kind not in KINDS:
        raise SimulationError(f"There is no damage called {kind!r}. Choose from {', '.join(KINDS)}.")
    if seed < 0:
        raise SimulationError(f"The seed must be 0 or more, not {seed}.")
    if coverage is not None and not 0 < coverage <= MAX_COVERAGE:
        raise SimulationError(f"Coverage is a share above 0 and at most {MAX_COVERAGE}, not {coverage:g}.")
