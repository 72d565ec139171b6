import hashlib
import uuid
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress

from django.utils.translation import gettext as _

from annotations.imaging.arrays import png_bytes, read_srgb
from inpaint_app.engine.metrics.registry import MetricError
from inpaint_app.engine.regions import crops_around
from inpaint_app.review.drafting import fingerprint
from inpaint_app.review.models import Anchor, Crop, Stimulus, Study
from inpaint_app.review.pictures import intact_near, pair
from inpaint_app.review.plan import plan
from inpaint_app.review.stats.ratings import likeness
from inpaint_app.scoring import device_for, installed_metrics
from muralsite import __version__
from muralsite.durable import replacing
from muralsite.jobs.models import Job, Queue
from muralsite.jobs.running import Run, job_task


@job_task
def prepare_study(run: Run) -> None:
    """Choose the crops that a study lacks and, once it is launched, freeze its pictures."""
    study = Study.objects.get(pk=run.job.subject)
    if study.job_id != run.job.pk:
        # A curator retried a job that a later edit had replaced.
        with run.finishing():
            return
    new_crops = list(_missing_crops(study, run))
    stimuli = list(_stimuli(study, [*study.crops.all(), *new_crops], run)) if study.launched_at else []
    queue = Queue.GPU if any(metric.is_network for metric in installed_metrics()) else Queue.CPU
    with run.finishing():
        Crop.objects.bulk_create(new_crops)
        if study.launched_at:
            Stimulus.objects.bulk_create(stimuli)
            Study.objects.filter(pk=study.pk).update(
                fingerprint=fingerprint(study, stimuli),
                software=__version__,
                scoring=Job.submit("score_study", study.pk, study.collection_id, queue),
            )


def _missing_crops(study: Study, run: Run) -> Iterator[Crop]:
    lacking = study.restorations.exclude(mural__in=study.crops.values("mural")).order_by("mural__title", "-margin")
    # The mask with the narrowest margin comes last, and every method filled that much.
    murals = list({each.mural_id: each for each in lacking}.values())
    for number, restoration in enumerate(murals):
        run.progress(0.2 * number / len(murals))
        filled, damage = restoration.masks()
        # One more than asked, to practise on.
        for rank, box in enumerate(crops_around(filled, study.crop_side, study.crops_per_mural + 1)):
            spare = rank == study.crops_per_mural
            intact = None if spare else intact_near(box, damage)
            yield Crop(study=study, mural=restoration.mural, practice=spare, intact=intact, **box._asdict())


def _stimuli(study: Study, crops: list[Crop], run: Run) -> Iterator[Stimulus]:
    used = Counter[str]()

    def unique(name: str) -> str:
        used[key := likeness(name)] += 1
        return name if used[key] == 1 else unique(f"{name} ({used[key]})")

    murals = {mural.pk: unique(mural.title) for mural in dict.fromkeys(crop.mural for crop in crops)}
    places, seen = {}, Counter[str]()
    for crop in (crop for crop in crops if not crop.practice):
        seen[name := murals[crop.mural_id]] += 1
        places[crop] = f"{name} #{seen[name]}" if study.crops_per_mural > 1 else name
    planned = plan(study, crops)
    for number, (crop, method, anchor, practice) in enumerate(planned):
        run.progress(0.2 + 0.8 * number / len(planned))
        # Uncompressed, because a smooth fill would make a smaller file.
        picture = png_bytes(pair(crop, method, anchor), compression=0)
        # The same for every attempt at this job, so that a crash leaves no stray files.
        pk = uuid.uuid5(run.job.pk, str(number))
        with replacing(study.picture_path(pk)) as partial:
            partial.write_bytes(picture)
        label = str(Anchor(anchor).label) if anchor else study.label(method)
        yield Stimulus(
            id=pk,
            study=study,
            crop=crop,
            restoration=crop.restorations().get(method),
            anchor=anchor,
            practice=practice,
            name=unique(_("Practice") if practice else f"{places[crop]} / {label}"),
            mural=murals[crop.mural_id],
            method=label,
            sha256=hashlib.sha256(picture).hexdigest(),
        )


@job_task
def score_study(run: Run) -> None:
    study = Study.objects.get(pk=run.job.subject)
    stimuli = list(study.stimuli.filter(practice=False, anchor=""))
    for number, stimulus in enumerate(stimuli):
        run.progress(number / len(stimuli))
        picture = read_srgb(study.picture_path(stimulus.pk))
        for metric in installed_metrics():
            # A crop that a metric cannot score is left out of that metric's correlation, which states its count.
            with suppress(MetricError):
                stimulus.metrics[metric.name] = metric.load(device_for(metric))(picture[:, picture.shape[1] // 2 :])
    with run.finishing():
        Stimulus.objects.bulk_update(stimuli, ["metrics"])
