"""The kinds of network that a curator can fine-tune. Any app above this one may add its own.

In a module that every process loads, such as the app's `models.py`, and that imports no torch:

    register(Kind("detector", _("Damage detector"), _("Learns from…"), shipped, "my_app.learning:Learning"))

`Learning` is a `Recipe`, which only a worker imports. The kind then has the form, the API, the sliced job, the progress
page and the comparison. `OwnModel.chosen_for(collection_id, "detector")` gives the model that a curator chose, or None;
load its `weights` with `load_network`, and record its `sha256`.
"""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

from django.db.models import QuerySet
from django.utils.translation import gettext_lazy as _

from annotations.models import Collection, Mural
from inpaint_app.engine.methods.base import Progress
from inpaint_app.engine.methods.registry import WEIGHTS
from muralsite.errors import Refusal

if TYPE_CHECKING:
    import torch
    from django_stubs_ext import StrOrPromise

    from inpaint_app.engine.training.trainer import Task
    from inpaint_app.tuning.comparison import Comparison
    from inpaint_app.tuning.models import OwnModel


class Recipe(Protocol):
    """Built anew for each slice, perhaps on another machine. Any of its methods may raise a `Refusal`.

    What must stay the same between slices, such as which crops are held out, it keeps in `model.folder`.
    """

    def __init__(self, model: "OwnModel", shipped: Path, device: "torch.device") -> None: ...

    def task(self) -> "Task":
        """For the one `Trainer`, starting from the shipped weights, at a rate that suits fine-tuning."""

    def compare(self, tuned: Path, progress: Progress) -> "Comparison":
        """Those weights against the shipped ones, on data that the task never trained on."""


@dataclass(frozen=True)
class Kind:
    name: str
    label: "StrOrPromise"
    # What it learns from, for the form.
    description: "StrOrPromise"
    shipped: Path
    # "module:name" of its `Recipe`.
    recipe: str
    # Roughly, on one CPU core.
    seconds_a_step: float = 0.6
    # What the rows of its task's sheet show.
    sheet: "StrOrPromise" = ""
    # What choosing a model of this kind changes.
    choosing: "StrOrPromise" = ""
    # Runs in the web process before a job is queued, and raises a `Refusal` if there is plainly nothing to learn from.
    check: Callable[[Collection], None] = lambda collection: None


KINDS: dict[str, Kind] = {}


def register(kind: Kind) -> None:
    KINDS[kind.name] = kind


def painted(collection: Collection) -> QuerySet[Mural]:
    """A copy with simulated damage would bring its source's held-out paint back into training."""
    return collection.live_murals().filter(ground_truth=None).exclude(working_copy="")


def _has_paint(collection: Collection) -> None:
    if not painted(collection).exists():
        raise Refusal(_("Add photographs to this collection first."))


_FILLS = _("From the top: held-out paint with simulated damage, the network’s fill, and the truth.")
register(
    Kind(
        "apldiff",
        _("APLDiff’s network"),
        _("Learns the collection’s brushwork and texture from its unmasked paint."),
        WEIGHTS / "apldiff.safetensors",
        "inpaint_app.tuning.recipes:Diffusion",
        sheet=_FILLS,
        choosing=_("APLDiff, RePaint and CoPaint use it in this collection, in place of the shipped weights."),
        check=_has_paint,
    )
)
register(
    Kind(
        "auto",
        _("Auto’s network"),
        _("Learns how the collection’s contours and colours continue, from its unmasked paint."),
        WEIGHTS / "auto.safetensors",
        "inpaint_app.tuning.recipes:Fill",
        seconds_a_step=0.45,
        sheet=_FILLS,
        choosing=_("Auto and the editor’s preview use it in this collection, in place of the shipped weights."),
        check=_has_paint,
    )
)
register(
    Kind(
        "line-guided",
        _("The line-guided GAN"),
        _("Learns how the collection’s outlines are painted, and the colours between them, from its unmasked paint."),
        WEIGHTS / "line-guided.safetensors",
        "inpaint_app.tuning.recipes:Lines",
        seconds_a_step=0.5,
        sheet=_(
            "From the top: held-out paint with simulated damage and its true lines, the fill without those lines, "
            "the fill with them, and the truth."
        ),
        choosing=_("The line-guided GAN uses it in this collection, in place of the shipped weights."),
        check=_has_paint,
    )
)
