"""Many murals at once, a study of them, and the backup of everything so far."""

import random
import uuid
from functools import cache

from benchmarks.features import inputs

TRIALS = 30


def _timed(case, feature, through, **options):
    return case.timed(feature, through, f"{case.size.murals} murals", **options)


@cache
def import_murals(case):
    bench, folder = case.bench, case.folder / "collection"
    inputs.write_collection(folder, case.size.murals, case.paint)
    collection = bench.api.make("collections/", name="Many")["id"]
    with _timed(case, "`import_murals`, with masks and tiles", "Command"):
        bench.command("import_murals", folder / "photographs", "--masks", folder / "masks", "--collection", collection)
        bench.idle()
    return collection


def pages(case):
    collection = import_murals(case)
    for feature, page in (("Open a collection", ""), ("A collection's condition report", "condition/")):
        with case.bench.browser.new_page() as tab, _timed(case, feature, "Browser"):
            tab.goto(f"/collections/{collection}/{page}")


def masks(case):
    route, bench, file = f"collections/{import_murals(case)}/masks", case.bench, case.folder / "masks.json"
    with _timed(case, "Export every mask as COCO", "API"):
        file.write_bytes(bench.fetch(f"{route}/export/?to=coco").content)
    with _timed(case, "Import them", "API"):
        bench.send(f"{route}/import/", file, replace=True)


def assign(case):
    from annotations.models import Mural

    murals = [str(pk) for pk in Mural.objects.filter(collection=import_murals(case)).values_list("pk", flat=True)]
    with _timed(case, "Assign every mural", "API"):
        case.bench.api.make("assignments/", murals=murals, users=["admin"])


def catalogue(case):
    route, file = f"collections/{import_murals(case)}/catalogue/csv/", case.folder / "catalogue.csv"
    file.write_text("file,title,site\n" + "".join(f"{n:04}.jpg,Wall {n},Cave {n}\n" for n in range(case.size.murals)))
    with _timed(case, "Import and export the catalogue", "API"):
        case.bench.send(route, file)
        case.bench.fetch(route)


@cache
def restore_all(case):
    """One restoration is real, and the rest share its file."""
    from annotations.models import MaskSet, Status
    from inpaint_app.models import Restoration

    collection, bench = import_murals(case), case.bench
    MaskSet.objects.filter(mural__collection=collection).update(status=Status.APPROVED)
    with _timed(case, "Queue every approved mask", "API", alone=True):
        assert bench.api.make(f"collections/{collection}/restore-approved/", method="telea")["count"]
    versions = Restoration.objects.filter(mural__collection=collection)
    bench.idle({"id": versions.last().job_id})
    bench.drop_jobs()
    real = versions.last()
    versions.update(file=real.file, filled_pixels=real.filled_pixels, job=real.job)
    return collection


def publish_all(case):
    collection = restore_all(case)
    with _timed(case, "Publish every mural", "API", alone=True):
        case.bench.api.make(f"collections/{collection}/catalogue/publish/", all=True)
    case.bench.drop_jobs()


def bag(case):
    collection = restore_all(case)
    with _timed(case, "BagIt, a collection", "API"):
        case.bench.fetch(f"collections/{collection}/bag/")


def _vote(study, count):
    from inpaint_app.review.models import Rater, Stimulus, Vote

    rng, raters, votes = random.Random(0), [], []
    stimuli = [str(pk) for pk in Stimulus.objects.filter(study=study, practice=False).values_list("pk", flat=True)]
    for _rater in range(count):
        trials = rng.sample(stimuli, min(TRIALS, len(stimuli)))
        raters.append(rater := Rater(study_id=study, expertise="none", trials=trials, practice=0))
        votes += [
            Vote(rater=rater, stimulus_id=pk, position=place, scores=[rng.randint(1, 10)], milliseconds=4000)
            for place, pk in enumerate(trials)
        ]
    Rater.objects.bulk_create(raters)
    return len(Vote.objects.bulk_create(votes))


def study(case):
    from inpaint_app.models import Restoration

    collection, bench, file = restore_all(case), case.bench, case.folder / "votes.csv"
    rivals = list(Restoration.objects.filter(mural__collection=collection)[: case.size.studied])
    for each in rivals:
        each.pk, each.method = uuid.uuid4(), "auto"
    Restoration.objects.bulk_create(rivals)
    with case.timed("Launch a study of two methods", "API", f"{len(rivals)} murals"):
        made = bench.api.make("studies/", collection=collection, title="Benchmark", simulated=True, launch=True)
        bench.idle(made["job"])
    with case.timed("Score its pictures", "API", f"{len(rivals)} murals"):
        bench.idle()
    given = f"{_vote(made['id'], case.size.raters):,} votes"
    with case.timed("A study's results", "API", given):
        bench.fetch(f"studies/{made['id']}/results/")
    with bench.browser.new_page() as page, case.timed("A study's results", "Browser", given):
        page.goto(made["page"])
    file.write_bytes(bench.fetch(f"studies/{made['id']}/votes/").content)
    with case.timed("`analyze_ratings`", "Command", given):
        bench.command("analyze_ratings", file)


def backup(case):
    import_murals(case)
    bench, copy = case.bench, case.folder / "backup"
    given = f"{sum(path.stat().st_size for path in (bench.site.folder / 'data').rglob('*.*')) / 1e6:.0f} MB"
    with case.timed("`backup`", "Command", given):
        bench.command("backup", copy)
    with case.timed("`verify`", "Command", given):
        bench.command("verify")
    with case.timed("`restore_backup`", "Command", given):
        bench.command("restore_backup", copy, MURALSITE_DATA_DIR=str(case.folder / "restored"), DATABASE_URL="")


FEATURES = [import_murals, pages, masks, assign, catalogue, restore_all, publish_all, study, backup, bag]
