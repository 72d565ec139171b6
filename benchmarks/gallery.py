"""Pages and tiles of a site with 10,000 murals in one collection, which this script starts on 127.0.0.1.

    python -m benchmarks.gallery [--murals 10000] [--photograph FILE]

One mural is real work: a 4,096 px photograph, masked, restored and published. The others are rows that share its files,
each with its own catalogue entry; 80% have a mask, 60% a scored restoration, 40% an exhibit and 5% a vote. Times are
medians over HTTP, and no tile is asked for twice. CPU is the server's own, for when the machine is busy.
"""

import argparse
import http.client
import io
import os
import random
import statistics
import sys
import tempfile
import time
import uuid
from contextlib import redirect_stdout
from pathlib import Path

import django
import numpy as np
import tifffile
from PIL import ImageCms

from tests.support.pictures import crack, pixels_of, wall
from tests.support.site import running_site, until

SIDE = 4096
PERIODS = ["Northern Wei", "Western Wei", "Sui", "Early Tang", "High Tang", "Late Tang", "Song", "Yuan"]
WORDS = ["apsara", "lotus", "donor", "deer", "pagoda", "musician", "canopy", "halo", "ochre", "terrace", "guardian"]


def populate(count, real):
    from django.db import transaction

    from annotations import bits
    from annotations.models import DraftTile, MaskSet, Mural, Revision
    from inpaint_app.gallery.models import Entry, Exhibit
    from inpaint_app.models import Restoration, Score
    from inpaint_app.review.models import Crop, Rater, Stimulus, Study, Vote
    from muralsite.jobs.models import Job

    rng, exhibit = random.Random(0), Exhibit.objects.get(pk=real)
    version, rows = exhibit.restoration, {}
    mural, score, tile = version.mural, version.scores.first(), bits.pack(crack(512, 512))
    study = Study.objects.create(collection=mural.collection, title="Study", criteria=[{"name": "quality"}])
    rater = Rater.objects.create(study=study, trials=[], practice=0)

    def add(row):
        rows.setdefault(type(row), []).append(row)
        return row

    def like(row, **changes):
        fields = {field.attname: getattr(row, field.attname) for field in row._meta.concrete_fields}
        return add(type(row)(**fields | {"id": uuid.uuid4()} | changes))

    done = Job.objects.get(pk=version.job_id)
    for number in range(count - 1):
        title = " ".join(rng.sample(WORDS, 3)).capitalize()
        twin = like(mural, title=title, sha256=f"{number:064}", job_id=like(done).pk)
        facts = {"site": f"Cave {rng.randrange(492)}", "period": rng.choice(PERIODS), "tags": rng.sample(WORDS, 2)}
        add(Entry(mural=twin, names=title.lower())).write(
            **facts, description=" ".join(rng.choices(WORDS, k=40)), rights="CC BY 4.0"
        )
        stage = rng.random()
        mask = add(MaskSet(mural=twin, status="approved" if stage < 0.7 else rng.choice(["draft", "submitted"])))
        if stage < 0.8:
            for column, layer in enumerate(("damage", rng.choice(["crack", "mould", "lacuna"]))):
                add(DraftTile(mask_set=mask, layer=layer, column=column, row=0, bits=tile, pixels=1, version=1))
            approved = version.created_at if mask.status == "approved" else None
            revision = add(Revision(mask_set=mask, number=1, layers=version.revision.layers, approved_at=approved))
        if stage < 0.6:
            links = {"mural_id": twin.pk, "revision_id": revision.pk, "job_id": like(done).pk}
            made = like(version, **links, method=rng.choice(["auto", "telea"]))
            like(score, restoration_id=made.pk, after=rng.uniform(0, 100))
        if stage < 0.4:
            like(exhibit, mural_id=twin.pk, restoration_id=made.pk)
        if stage < 0.05:
            crop = add(Crop(study=study, mural=twin, left=0, top=0, width=512, height=512))
            stimulus = add(Stimulus(study=study, crop=crop, restoration=made))
            add(Vote(rater=rater, stimulus=stimulus, position=0, scores=[5], milliseconds=1))
    with transaction.atomic():
        for model in (
            Job,
            Mural,
            Entry,
            MaskSet,
            DraftTile,
            Revision,
            Restoration,
            Score,
            Exhibit,
            Crop,
            Stimulus,
            Vote,
        ):
            model.objects.bulk_create(rows[model])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--murals", type=int, default=10_000)
    parser.add_argument("--photograph", type=Path, help="Repeated to fill the mural. A painted wall otherwise.")
    options, output = parser.parse_args(), sys.stdout
    source = pixels_of(options.photograph) if options.photograph else wall(1000, 1000)
    pixels = np.tile(source, (SIDE // source.shape[0] + 1, SIDE // source.shape[1] + 1, 1))[:SIDE, :SIDE]
    with tempfile.TemporaryDirectory() as folder, redirect_stdout(sys.stderr), running_site(Path(folder)) as site:
        api = site.administrator()
        mural = api.mural(pixels, np.pad(crack(SIDE, 600), ((0, SIDE - 600), (0, 0))))
        api.ended((version := api.make("restorations/", mural=mural["id"], method="telea"))["job"])
        exhibit = api.make("exhibits/", restoration=version["id"], published=True)["id"]
        until(lambda: all(job["state"] == "done" for job in api.get("jobs/").json()["results"]))
        os.environ.update(site.env, DJANGO_SETTINGS_MODULE="muralsite.settings")
        django.setup()
        populate(options.murals, exhibit)
        deep = {name: _with_profile(api, mural, pixels, depth) for name, depth in (("8-bit", 8), ("16-bit", 16))}
        measure(site, mural, version["id"], exhibit, deep, output)


def _with_profile(api, beside, pixels, depth):
    file, levels = io.BytesIO(), pixels[:2048] * (np.uint16(257) if depth == 16 else np.uint8(1))
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    tifffile.imwrite(file, levels, photometric="rgb", iccprofile=profile)
    [mural] = api.post(f"collections/{beside['collection']}/upload/", files={"file": ("a.tif", file)}).json()["added"]
    api.ended(mural["job"])
    return mural["id"]


def measure(site, mural, version, exhibit, deep, output):
    from django.db import connection
    from django.test import Client
    from django.test.utils import CaptureQueriesContext

    from muralsite.accounts.models import User

    client = Client(SERVER_NAME="localhost")
    client.force_login(User.objects.get())
    cookie = {"Cookie": f"muralsite_session={client.cookies['muralsite_session'].value}"}

    def cpu():
        fields = Path(f"/proc/{site.pid('web')}/stat").read_text().rpartition(")")[2].split()
        return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")

    def report(name, urls):
        link, times, used = http.client.HTTPConnection("127.0.0.1", site.port), [], cpu()
        for url in urls:
            started = time.perf_counter()
            link.request("GET", url, headers=cookie)
            (response := link.getresponse()).read()
            times.append(1000 * (time.perf_counter() - started))
            assert response.status == 200, url
        used = 1000 * (cpu() - used) / len(urls)
        with CaptureQueriesContext(connection) as queries:
            client.get(urls[0])
        print(f"{name:52} {statistics.median(times):8.1f} ms {used:8.1f} ms CPU {len(queries):3} queries", file=output)

    collection, gallery = (f"/{kind}/{mural['collection']}/" for kind in ("collections", "gallery"))
    report("first view, which indexes every mask", [collection])
    searches = ["page=150", "q=lotus+tang", "state=waiting", "damage=crack&damaged_from=0.01&order=damaged"]
    searches += ["method=auto&metric=brisque&score_to=40"]
    pages = [collection, *(f"{collection}?{each}" for each in searches), "/search/?q=deer&period=tang", "/"]
    pages += ["/api/catalogue/?q=deer", "/gallery/", "/gallery/?q=deer", gallery, f"{gallery}?page=60"]
    for page in pages:
        report(page.replace(mural["collection"], "ID"), [page] * 5)
    for name, pattern in {
        "members' tile": f"/api/murals/{mural['id']}/tiles/0/{{column}}/{{row}}/",
        **{
            f"members' tile, {name} with a profile": f"/api/murals/{pk}/tiles/0/{{column}}/{{row}}/"
            for name, pk in deep.items()
        },
        "members' restored tile": f"/api/restorations/{version}/tiles/0/{{column}}/{{row}}/",
        "public tile": f"/api/public/exhibits/{exhibit}/original/tiles/0/{{column}}/{{row}}/",
        "public outline tile": f"/api/public/exhibits/{exhibit}/outline/tiles/0/{{column}}/{{row}}/",
        "IIIF tile": f"/iiif/image/{exhibit}-original/{{x}},{{y}},512,512/512,512/0/default.jpg",
    }.items():
        report(name, [pattern.format(column=c, row=r, x=512 * c, y=512 * r) for r, c in np.ndindex(4, 8)])


if __name__ == "__main__":
    main()
