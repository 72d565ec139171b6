"""The side-by-side sheet. A rule picks its cases, so that they flatter no method."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from django.utils.translation import gettext as _

from annotations.imaging.arrays import from_array, read_srgb
from annotations.imaging.pyramid import jpeg
from inpaint_app.engine.regions import crops_around
from inpaint_app.engine.sparse import SparseMask
from inpaint_app.lab.experiment.store import UNRESTORED, Case, Store
from inpaint_app.lab.experiment.tables import Records, by_kind, grouped, label
from inpaint_app.lab.figures import data_url

DETAIL_SIDE, MOST_REAL = 384, 6


def sheet(store: Store, records: Records) -> dict[str, Any]:
    methods = [method for method in records if method != UNRESTORED]
    rows = []
    for group, case in _chosen(store.cases):
        picture, mask = store.given(case)
        hole = SparseMask.from_array(mask)
        detail = crops_around(hole, DETAIL_SIDE, 1)[0].within(hole.frame)
        results = [read_srgb(store.result_path(each, case)) if case in records[each] else None for each in methods]
        pictures = [picture, mask.astype(np.uint8) * 255, *results, store.truth(case)]
        urls = [None if each is None else data_url(jpeg(from_array(each[detail])), "jpeg") for each in pictures]
        rows.append({"group": group, "case": case, "percent": 100 * case.ratio, "pictures": urls})
    return {"columns": [_("Input"), _("Mask"), *map(label, methods), _("Truth")], "rows": rows}


def _chosen(cases: Sequence[Case]) -> Iterator[tuple[str, Case]]:
    for group, members in grouped(cases, by_kind).items():
        if members[0].truth:
            yield group, sorted(members, key=lambda case: case.ratio)[len(members) // 2]
        else:
            yield from ((group, case) for case in members[:MOST_REAL])
