"""What an experiment asks. Light enough for forms and argument parsers to import."""

from dataclasses import dataclass

from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from inpaint_app.engine.metrics.registry import METRICS
from inpaint_app.limits import MOST_MARGIN
from muralsite.errors import Refusal

SETUPS = {
    "random": gettext_lazy("Random masks"),
    "masks": gettext_lazy("Damage masks"),
    "simulated": gettext_lazy("Simulated damage"),
    "real": gettext_lazy("Real damage"),
}
SMALLEST = 32


@dataclass(frozen=True)
class Design:
    setups: tuple[str, ...] = tuple(SETUPS)
    metrics: tuple[str, ...] = tuple(METRICS)
    # The most clean crops to use, the side at which they are cut, and the side that they are scaled to.
    crops: int = 100
    crop: int = 256
    size: int = 256
    # Otherwise the four kinds of damage take turns.
    every_kind: bool = False
    # Widens the masks of the last two set-ups, as a user would to take in a rim that the brush missed.
    margin: int = 0
    seed: int = 0

    def __post_init__(self) -> None:
        # In one order, so that designs which ask the same are equal.
        for name, known in (("setups", SETUPS), ("metrics", METRICS)):
            object.__setattr__(self, name, tuple(each for each in known if each in getattr(self, name)))
        if not SMALLEST <= self.size <= self.crop:
            raise Refusal(
                _("The size must be from %(least)d px to the crop’s %(crop)d, not %(size)d.")
                % {"least": SMALLEST, "crop": self.crop, "size": self.size}
            )
        if not 0 <= self.margin <= MOST_MARGIN:
            raise Refusal(_("The margin must be from 0 to %(most)d px.") % {"most": MOST_MARGIN})
        if self.crops < 1 or self.seed < 0:
            raise Refusal(_("There must be at least one crop, and the seed must be 0 or more."))
