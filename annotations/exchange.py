"""Between murals' masks and the sheets that mask files hold."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import PurePosixPath

from django.utils.translation import gettext as _

from annotations.formats.files import Reading
from annotations.formats.sheets import Sheet, folded, stem
from annotations.imaging.masks import check_size
from annotations.models import Collection, DamageClass, MaskSet, Mural, Revision, Treatment
from annotations.models.masks import Layers
from annotations.regions import Region
from muralsite.accounts.models import User
from muralsite.errors import Refusal


def treated(nothing: Region, layers: Layers, treatments: Mapping[str, str], treatment: str) -> Region:
    return nothing.union(region for key, region in layers.items() if treatments[key] == treatment)


def to_fill(nothing: Region, layers: Layers, treatments: Mapping[str, str]) -> Region:
    filled, protected = (treated(nothing, layers, treatments, each) for each in (Treatment.FILLED, Treatment.PROTECTED))
    return filled - protected


def _unique_name(mural: Mural) -> str:
    """For a photograph whose camera gave it the same name as another."""
    return f"{stem(mural.file_name)}-{mural.pk.hex[:8]}{PurePosixPath(mural.file_name).suffix}"


def export(collection: Collection, masks: Sequence[MaskSet], kind: str, only: str = "") -> list[Sheet]:
    """A plain image has no room for classes, so it holds what would be filled, unless `only` names one."""
    classes = list(collection.classes.all())
    treatments = {each.key: each.treatment for each in classes}
    if only:
        find_class(classes, only)
    uses = Counter(folded(stem(name)) for name in collection.live_murals().values_list("file_name", flat=True))
    sheets = []
    for mask in masks:
        mural, layers = mask.mural, mask.layers()
        name = mural.file_name if uses[folded(stem(mural.file_name))] == 1 else _unique_name(mural)
        sheet = Sheet(name, mural.width, mural.height)
        if kind == "png" and not only:
            sheets.append(sheet.drawn([("", to_fill(sheet.nothing, layers, treatments))]))
        else:
            chosen = (each for each in classes if each.key in layers and only in ("", each.key))
            sheets.append(sheet.drawn((each.name, layers[each.key]) for each in chosen))
    return sheets


def find_class(classes: Iterable[DamageClass], key: str) -> DamageClass:
    for each in classes:
        if each.key == key:
            return each
    raise Refusal(_("This collection has no damage class “%(key)s”.") % {"key": key})


@dataclass
class Arrival:
    """What one mural is about to be given."""

    mask_set: MaskSet
    layers: Layers

    @property
    def percent(self) -> float:
        mural = self.mask_set.mural
        return 100 * Region(mural.width, mural.height).union(self.layers.values()).area / (mural.width * mural.height)


@dataclass
class Import:
    """Worked out in full before anything is written, so that its coverage can be shown first."""

    collection: Collection
    # The key of the class for plain images, and for labels that match no class.
    fallback: str
    invert: bool = False
    arrivals: list[Arrival] = field(default_factory=list)
    refused: list[str] = field(default_factory=list)
    # Label: the name of the class that it goes to.
    labels: dict[str, str] = field(default_factory=dict)

    def __post_init__(self) -> None:
        classes = list(self.collection.classes.all())
        self._taken: set[MaskSet] = set()
        self._other = find_class(classes, self.fallback)
        self._by_label = {each.key: each for each in classes} | {folded(each.name): each for each in classes}

    def for_mask(self, reading: Reading, mask_set: MaskSet) -> "Import":
        """A file with one sheet is taken to be this mural's, whatever it is called."""
        mural, sheets = mask_set.mural, reading.sheets
        if len(sheets) > 1:
            names = _Names([mural])
            sheets = [sheet for sheet in sheets if names.murals(sheet)]
        if len(sheets) != 1:
            raise Refusal(
                _("The file holds masks of %(count)d photographs, and %(own)d of them are named %(name)s.")
                % {"count": len(reading.sheets), "own": len(sheets), "name": mural.file_name}
            )
        self._add(sheets[0], mask_set)
        return self

    def for_collection(self, reading: Reading) -> "Import":
        by_mural = {mask.mural: mask for mask in MaskSet.mains(self.collection.live_murals())}
        names, self.refused = _Names(by_mural), list(reading.refused)
        for sheet in (sheet for sheet in reading.sheets if sheet.layers):
            try:
                self._add(sheet, by_mural[names.only(sheet)])
            except Refusal as refusal:
                self.refused.append(str(refusal))
        if not self.arrivals:
            raise Refusal("\n".join(self.refused[:10]))
        return self

    def _add(self, sheet: Sheet, mask_set: MaskSet) -> None:
        mural = mask_set.mural
        check_size(sheet.name, (sheet.width, sheet.height), (mural.width, mural.height))
        if mask_set in self._taken:
            raise Refusal(_("%(name)s is a second mask for “%(title)s”.") % {"name": sheet.name, "title": mural.title})
        layers: Layers = {}
        for label, region in ({"": ~sheet.marked} if self.invert else sheet.layers).items():
            damage = self._by_label.get(folded(label), self._other)
            layers[damage.key] = layers.get(damage.key, sheet.nothing) | region
            if label:
                self.labels[label] = damage.name
        if not any(layers.values()):
            raise Refusal(_("%(name)s is empty: it marks nothing.") % {"name": sheet.name})
        self._taken.add(mask_set)
        self.arrivals.append(Arrival(mask_set, layers))

    def save(self, user: User, *, replace: bool) -> list[Revision]:
        """A transaction for each mural, so that colleagues' strokes do not wait for a whole collection."""
        return [arrival.mask_set.take(arrival.layers, user, replace=replace) for arrival in self.arrivals]


class _Names:
    """Finds a sheet's mural by its file name or title, with or without "_mask"."""

    def __init__(self, murals: Iterable[Mural]) -> None:
        self._murals: dict[str, set[Mural]] = defaultdict(set)
        for mural in murals:
            for name in (stem(mural.file_name), stem(_unique_name(mural)), mural.title):
                self._murals[folded(name)].add(mural)

    def murals(self, sheet: Sheet) -> set[Mural]:
        name = folded(sheet.stem)
        return self._murals[name] or self._murals[name.removesuffix("_mask").removesuffix("-mask")]

    def only(self, sheet: Sheet) -> Mural:
        found = self.murals(sheet)
        if len(found) == 1:
            return next(iter(found))
        if found:
            raise Refusal(_("Several murals are named like %(name)s. Import it from its mural’s page.") % vars(sheet))
        raise Refusal(_("No mural here is named like %(name)s.") % vars(sheet))
