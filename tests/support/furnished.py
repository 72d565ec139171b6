"""A collection that holds one of everything, and someone in each role."""

import io
import uuid

import numpy as np
from django.conf import settings

from annotations.models import Assignment, Collection, MaskSet, Reference
from inpaint_app.detection.models import Proposal
from inpaint_app.gallery.models import Derivative
from inpaint_app.gallery.models.catalogue import FACTS
from inpaint_app.lab.models import FILES, DamageSample, LabRun, Work
from inpaint_app.models import GroundTruth, Restoration
from inpaint_app.preview.models import Preview
from inpaint_app.review.models import Crop
from inpaint_app.tuning.models import OwnModel
from muralsite.accounts.models import Invitation, Role, User
from tests.support.pictures import crack, png, wall
from tests.support.work import add_mural, client_for, paint, restore, work

# Every name holds this. It is a formula, markup, the end of an attribute, and a way out of a folder.
TYPED = '=1+1\'"><x-typed a="&b;/../\\é'
# Only in the names of what is never published.
PRIVATE = "withheld"
SIZE = 300, 150
PASSWORD = "ochre-and-lapis"


def furnish():
    """The people by role, and the ids by name."""
    (settings.DATA_DIR / "tmp").mkdir(exist_ok=True)
    (settings.DATA_DIR / "queue").mkdir(exist_ok=True)
    collection, elsewhere = Collection.start(None, TYPED, TYPED), Collection.start(None, "Elsewhere")
    people = {name: User.objects.create_user(name, password=PASSWORD) for name in ("outsider", "annotator", "curator")}
    people["administrator"] = User.objects.create_superuser("administrator", password=PASSWORD)
    colleague = User.objects.create_user("colleague")
    elsewhere.memberships.create(user=people["outsider"], role=Role.CURATOR)
    for user, role in ((people["curator"], Role.CURATOR), (people["annotator"], Role.ANNOTATOR)):
        collection.memberships.create(user=user, role=role)
    member = collection.memberships.create(user=colleague, role=Role.ANNOTATOR)
    curator, secret = client_for(people["curator"]), TYPED + PRIVATE

    def send(path, method="post", **fields):
        answer = getattr(curator, method)(f"/api/{path}/", fields, "multipart" if "file" in fields else "json")
        assert answer.status_code < 300, (path, answer.data)
        return answer.data

    def picture():
        file = io.BytesIO(png(wall(*SIZE, 9)))
        file.name = "=<x-typed>.png"
        return file

    damage = send("classes", collection=collection.pk, name=TYPED, colour="#aa3311", treatment="filled")
    hole, versions = np.pad(crack(150, 150), ((0, 0), (0, 150))), []
    for seed, title in enumerate((TYPED, secret)):
        mural = add_mural(collection, wall(*SIZE, seed), f"=<x-typed>{seed}.png")
        send(f"catalogue/{mural.pk}", "patch", **dict.fromkeys(["title", "description", "tags", *FACTS], title))
        paint(curator, mural, hole, damage["key"])
        versions.append(restore(curator, mural)["id"])
    Restoration.bring(mural, None, TYPED, picture(), "=<x-typed>.png")
    exhibit = send("exhibits", restoration=versions[0], published=True, downloads=True, names=True)
    Derivative.request(Restoration.objects.get(pk=versions[1]), "neutral")
    reference = send("references", mural=mural.pk, kind=Reference.Kind.values[0], file=picture())
    work()
    corners = [[x, y, x, y] for x, y in ((0, 0), (99, 0), (99, 99), (0, 99))]
    send(f"references/{reference['id']}/alignment", "put", points=corners)

    design = {"collection": collection.pk, "title": TYPED, "crop_side": 128, "practice": 0, "anchors": []}
    design |= dict.fromkeys(["consent", "instructions", "low_label", "high_label"], TYPED)
    study = send("studies", **design, criteria=[{"name": TYPED, "question": TYPED}], launch=True)
    draft = send("studies", **design)
    work()
    link = study["link"].split("/")[-2]
    for score in (3, 4):
        rater = send("raters", study=link, consent=True, expertise="none", prolific_pid=f"{TYPED}{score}")
        for position in rater["unrated"]:
            send(f"raters/{rater['key']}/trials/{position}", "put", scores=[score + position], milliseconds=3000)

    mask, copy = MaskSet.main(mural), add_mural(collection, wall(*SIZE, 2), f"{PRIVATE}.png")
    assignment = Assignment.give_all([mural], [colleague], independent=True)[0]
    Assignment.give_all([mural], [people["curator"]], independent=True)
    for client, user in ((client_for(colleague), colleague), (curator, people["curator"])):
        edit = {"id": uuid.uuid4(), "changes": [{"layer": damage["key"], "value": True, "runs": [5, 5, 20]}]}
        client.post(f"/api/murals/{mural.pk}/mask/edits/?set={mural.mask_sets.get(owner=user).pk}", edit)
    paint(curator, copy, hole)
    revision = MaskSet.main(copy).freeze(None)
    truth = GroundTruth.objects.create(mural=copy, source=mural, revision=revision, recipe={"damage": "crack"})
    (binned := add_mural(collection, wall(*SIZE, 3), f"{PRIVATE}-deleted.png")).discard()
    invitation, joining = Invitation.issue(team=collection, role=Role.ANNOTATOR, created_by=people["curator"])
    ids = {
        "collection": collection.pk,
        "mural": mural.pk,
        "binned": binned.pk,
        "mask": mask.pk,
        "own_mask": assignment.mask_set_id,
        "restoration": versions[1],
        "job": Restoration.objects.get(pk=versions[1]).job_id,
        "exhibit": exhibit["id"],
        "class": damage["id"],
        "member": member.pk,
        "colleague": colleague.pk,
        "invitation": invitation.pk,
        "joining": joining,
        "token": send("tokens", name=secret)["id"],
        "upload": send("uploads", collection=collection.pk, name=f"{secret}.tif", size=10**6)["id"],
        "assignment": assignment.pk,
        "comment": send("comments", mask=mask.pk, x=1, y=1, text=secret)["id"],
        "reference": reference["id"],
        "study": study["id"],
        "draft": draft["id"],
        "crop": Crop.objects.filter(study=draft["id"]).first().pk,
        "link": link,
        "rater": rater["key"],
        "copy": truth.pk,
        "preview": send("previews", mask=mask.pk, box=[0, 0, 64, 64])["id"],
    }
    # What follows takes a network or minutes to work out, so it is written as its worker would leave it.
    Preview.objects.update(image=picture().read())
    Proposal.request(mural, people["curator"])
    sample = DamageSample.objects.create(collection=collection, kind="mould", name=secret, coverage=0.1)
    model = OwnModel(collection=collection, name=secret, kind="detector", sha256="0" * 64, steps=2, step=2)
    model.curve = [{"step": 2, "loss": 1.0}]
    model.queue()
    files = [sample.folder / "found.png", model.weights, model.folder / model.sheets[0]]
    for name, kind in (("experiment", Work.EXPERIMENT), ("realism", Work.REALISM), ("dataset", Work.DATASET)):
        run = LabRun.start(kind, collection, secret, {})
        files += [run.folder / file for file in FILES[kind]]
        ids[name] = run.pk
    for path in files:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(PRIVATE)
    return people, {name: str(pk) for name, pk in (ids | {"sample": sample.pk, "model": model.pk}).items()}
