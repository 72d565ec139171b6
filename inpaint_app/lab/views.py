"""The laboratory's pages. They only read: every change goes through the API."""

import uuid

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from annotations.models import Collection, DraftTile, Mural
from inpaint_app.costs import CONTEXT
from inpaint_app.engine.damage.kinds import PHOTOGRAPHED_KINDS, Options
from inpaint_app.engine.methods.registry import QUICK_METHODS
from inpaint_app.engine.metrics.registry import METRICS
from inpaint_app.lab.api.runs import LARGEST_CROP, MOST_CROPS
from inpaint_app.lab.experiment.design import SETUPS, SMALLEST
from inpaint_app.lab.labels import KIND_LABELS
from inpaint_app.lab.models import DamageSample, LabRun, Work, originals
from inpaint_app.lab.walls import MOST_WINDOWS, WINDOW_SIDE
from inpaint_app.limits import MOST_MARGIN, MOST_SEED
from inpaint_app.tuning.methods import offered

LIMITS = {"margin": MOST_MARGIN, "seed": MOST_SEED, "crops": MOST_CROPS, "smallest": SMALLEST, "largest": LARGEST_CROP}


def lab(request: HttpRequest, pk: uuid.UUID) -> HttpResponse:
    collection = get_object_or_404(Collection.visible_to(request.user), pk=pk)
    runs = LabRun.visible_to(request.user).filter(collection=collection).select_related("job")
    context = {
        "collection": collection,
        "curating": collection.is_curated_by(request.user),
        "has_murals": originals(collection).exists(),
        "samples": DamageSample.visible_to(request.user).filter(collection=collection),
        "experiments": runs.filter(work=Work.EXPERIMENT).defer("summary"),
        "reports": runs.filter(work=Work.REALISM),
        "datasets": runs.filter(work=Work.DATASET),
        "methods": offered(collection.pk).values(),
        "ticked": QUICK_METHODS,
        "most_windows": MOST_WINDOWS * (WINDOW_SIDE + 2 * CONTEXT) ** 2 // 256**2,
        "metrics": {name: metric.label for name, metric in METRICS.items()},
        "setups": SETUPS,
        "kinds": KIND_LABELS,
        "photographed": {kind: KIND_LABELS[kind] for kind in PHOTOGRAPHED_KINDS},
        "limits": LIMITS,
    }
    return render(request, "lab/lab.html", context)


def experiment(request: HttpRequest, pk: uuid.UUID) -> HttpResponse:
    run = get_object_or_404(LabRun.visible_to(request.user).select_related("job"), pk=pk, work=Work.EXPERIMENT)
    return render(request, "lab/experiment.html", {"run": run, "curating": run.collection.is_curated_by(request.user)})


def damage(request: HttpRequest, pk: uuid.UUID) -> HttpResponse:
    mural = get_object_or_404(Mural.visible_to(request.user), pk=pk)
    if not mural.ready or hasattr(mural, "ground_truth"):
        return redirect("mural", pk)
    context = {
        "mural": mural,
        "curating": mural.collection.is_curated_by(request.user),
        "masked": DraftTile.objects.painted().filter(mask_set__mural=mural, mask_set__name="").exists(),
        "samples": DamageSample.visible_to(request.user).filter(collection=mural.collection_id),
        "kinds": KIND_LABELS,
        "defaults": Options(),
        "limits": LIMITS,
    }
    return render(request, "lab/damage.html", context)
