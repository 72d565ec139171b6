"""What a collection gives the laboratory."""

from collections import Counter
from collections.abc import Iterator
from functools import partial

from django.utils.translation import gettext as _

from annotations.imaging import Image
from annotations.imaging.files import open_upright
from annotations.imaging.pyramid import open_level
from annotations.models import Collection, MaskSet, Mural, Revision
from inpaint_app.engine.arrays import Pixels
from inpaint_app.engine.sparse import SparseMask
from inpaint_app.lab.models import DamageSample, originals
from inpaint_app.lab.walls import Wall
from inpaint_app.models import Restoration, marked, treated
from muralsite.jobs.models import State


def clean_walls(collection: Collection) -> list[Wall]:
    """Every mural, of which only the unmarked parts can serve as a truth."""
    return [
        Wall(name, partial(_open, mural), marked(mural, revision) if revision else None)
        for name, mural, revision in _murals(collection)
    ]


def damaged_walls(collection: Collection) -> list[Wall]:
    walls = []
    for name, mural, revision in _murals(collection):
        # A photograph that cannot be decoded already says so on its own page.
        if mural.job.state == State.FAILED:
            continue
        if revision and (mask := SparseMask(mural.width, mural.height, revision.to_fill())).cells:
            brought = Restoration.finished().filter(revision=revision).exclude(upload="").order_by("created_at")
            results = {each.method: each.archive.composite for each in brought}
            _filled, spared, damage = treated(mural, revision)
            walls.append(Wall(name, partial(_open, mural), mask, results, spared, damage))
    return walls


def samples_of(collection: Collection) -> dict[str, dict[str, Pixels]]:
    samples: dict[str, dict[str, Pixels]] = {}
    seen: Counter[str] = Counter()
    for sample in DamageSample.objects.filter(collection=collection, deleted_at=None):
        samples.setdefault(sample.kind, {})[_distinct(sample.name, seen)] = sample.pixels()
    return samples


def _open(mural: Mural) -> Image:
    """A mural that was imported a moment ago has no tiles yet, and must not be passed over."""
    return open_level(mural.working_path) if mural.ready else open_upright(mural.original_path, mural.file_name)


def _murals(collection: Collection) -> Iterator[tuple[str, Mural, Revision | None]]:
    seen: Counter[str] = Counter()
    for mural in originals(collection):
        draft = MaskSet.main(mural)
        name = _("%(title)s (synthetic)") % {"title": mural.title} if mural.synthetic else mural.title
        yield _distinct(name, seen), mural, draft.freeze(None) if draft.tiles.painted().exists() else None


def _distinct(name: str, seen: Counter[str]) -> str:
    seen[name] += 1
    return name if seen[name] == 1 else _distinct(f"{name} ({seen[name]})", seen)
