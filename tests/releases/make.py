"""Made 0.1.0.tar.xz: a data folder with one of everything that the release stored, and what its API said of them.

Run it in a checkout of the release, so that the release's own code does the writing:

    PYTHONPATH=. HF_HUB_OFFLINE=1 python /path/to/make.py /path/to/0.1.0.tar.xz
"""

import hashlib
import io
import json
import os
import sys
import tarfile
import uuid
from pathlib import Path

import django
import numpy as np
import tifffile
from PIL import Image

os.environ["DJANGO_SETTINGS_MODULE"] = "tests.settings"
django.setup()

from django.conf import settings
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connection

from annotations.models import MaskSet
from muralsite.accounts.models import Token, User
from muralsite.preparation import prepare_site
from tests.support.pictures import png, runs_of, wall
from tests.support.work import body, client_for, work

settings.ALLOWED_HOSTS.append("testserver")
settings.PASSWORD_HASHERS = ["django.contrib.auth.hashers.PBKDF2PasswordHasher"]
prepare_site()
admin = User.objects.create_user("admin", password="ochre-and-lapis", is_superuser=True)
client, token = client_for(admin), Token.issue(admin, "tests")[1]
HOLE = np.zeros((64, 128), bool)
HOLE[20:26, 8:40] = True


def send(path, fields=None, method="post", wait=True):
    style = "multipart" if "file" in (fields or {}) else "json"
    response = getattr(client, method)(f"/api/{path}/", fields, format=style)
    assert response.status_code < 300, (path, response.data)
    if wait:
        work()
    return response.data


def picture(seed):
    """Without its grain, which would not compress."""
    return wall(128, 64, seed) & 0xE0


def upload(name, data):
    return send(f"collections/{cave}/upload", {"file": SimpleUploadedFile(name, data)})["added"][0]["id"]


def paint(mural, mask, layer="damage", query=""):
    edit = {"id": uuid.uuid4(), "changes": [{"layer": layer, "value": True, "runs": runs_of(mask)}]}
    assert client.post(f"/api/murals/{mural}/mask/edits/{query}", edit).status_code == 200


cave = send("collections", {"name": "莫高窟 285", "description": "Généré"})["id"]
annotator = User.objects.create_user("annotator")
annotator.memberships.create(team_id=cave, role="annotator")
send("invitations", {"collection": cave, "role": "curator"})
salt = send("classes", {"collection": cave, "name": "酥碱", "colour": "#112233"})["key"]

tifffile.imwrite(deep := io.BytesIO(), picture(1).astype(np.uint16) * 257, compression="zlib")
Image.fromarray(picture(2)).save(lossy := io.BytesIO(), "JPEG")
north, south = upload("北壁.png", png(picture(0))), upload("south.tif", deep.getvalue())
clean, binned = upload("clean.jpg", lossy.getvalue()), upload("binned.png", png(picture(3)[:32, :32]))
send(f"murals/{binned}", method="delete")
for mural in (north, south):
    paint(mural, HOLE, "crack")
send(f"murals/{north}/mask/revisions")
for shift, layer in ((8, salt), (16, "protected"), (24, "repair")):
    paint(north, np.roll(HOLE, shift, 0), layer)
send(f"murals/{north}/scale", {"pixels": 50, "centimetres": 5}, "put")
send(f"murals/{north}/mask/status", {"status": "approved", "note": "Checked."})
mask = MaskSet.objects.get(mural=north).pk
send("comments", {"mask": mask, "x": 9, "y": 20, "text": "Is this mould?"})
send("previews", {"mask": mask, "box": [0, 0, 128, 64]})
send("assignments", {"murals": [south], "users": ["admin", "annotator"], "independent": True})
for each in MaskSet.objects.filter(owner=admin):
    paint(south, np.roll(HOLE, 2, 1), query=f"?set={each.pk}")
infrared = {"mural": north, "kind": "infrared", "file": SimpleUploadedFile("ir.png", png(picture(4)[..., 0]))}
reference = send("references", infrared)["id"]
corners = [[x, y, x + 2, y + 1] for x, y in ((5, 5), (120, 5), (120, 60), (5, 60))]
send(f"references/{reference}/alignment", {"points": corners}, "put")

for mural in (north, south):
    for method in ("auto", "telea"):
        send("restorations", {"mural": mural, "method": method, "margin": 1})
by_hand = SimpleUploadedFile("by-hand.png", png(picture(5)))
send("restorations/upload", {"mural": north, "method": "Conservator", "file": by_hand})

design = {"title": "Pilot", "crop_side": 128, "practice": 0, "anchors": [], "launch": True, "simulated": True}
study = send("studies", {"collection": cave, **design})
for number in range(3):
    rater = send("raters", {"study": study["link"].split("/")[-2], "consent": True, "expertise": "none"})
    for position in rater["unrated"]:
        vote = {"scores": [1 + (3 * position + number) % 10], "milliseconds": 3000 + position}
        send(f"raters/{rater['key']}/trials/{position}", vote, "put")
send(f"collections/{cave}/publication", method="put")

fissure = SimpleUploadedFile("fissure.png", png(np.where(HOLE, 40, 200).astype(np.uint8)))
sample = send("damage-samples", {"collection": cave, "kind": "crack", "file": fissure})["id"]
copy = send("damaged-copies", {"mural": clean, "damage": "peeling"})["mural"]["id"]
send("restorations", {"mural": copy, "method": "telea"})
small = {"collection": cave, "crop": 48, "size": 48}
trial = {"methods": ["telea"], "metrics": ["ssim"], "crops": 1, "setups": ["random"]}
experiment, dataset = send("experiments", small | trial)["id"], send("datasets", small)["id"]
realism = send("realism-reports", {"collection": cave, "kinds": ["crack"], "repeats": 1})["id"]
# Strokes that no revision holds yet.
paint(south, np.roll(HOLE, 20, 0), "mould")

lists = "collections murals restorations members invitations tokens classes assignments comments references jobs"
lists += " studies study-crops damage-samples damaged-copies experiments datasets realism-reports exhibits"
answers = {url: client.get(url).json() for url in (f"/api/{name}/" for name in [*lists.split(), "public/exhibits"])}
assert all(each["count"] for each in answers.values())
assert {job["state"] for job in answers["/api/jobs/"]["results"]} == {"done", "cancelled"}
pictures = [f"/api/restorations/{each['id']}/download/" for each in answers["/api/restorations/"]["results"]]
pictures += [f"/api/murals/{north}/mask/revisions/{number}/image/" for number in (1, 2)]
pictures += [f"/api/damage-samples/{sample}/picture/", f"/api/raters/{rater['key']}/trials/0/picture/"]
files = [f"/api/studies/{study['id']}/votes/", f"/api/datasets/{dataset}/files/dataset.zip/"]
files += [f"/api/experiments/{experiment}/files/scores.csv/", f"/api/realism-reports/{realism}/files/report.html/"]
for mural in (north, south, clean, copy):
    files.append(f"/api/murals/{mural}/original/")
    for part in ("mask", "mask/revisions", "mask/sets", "condition"):
        answers[f"/api/murals/{mural}/{part}/"] = client.get(f"/api/murals/{mural}/{part}/").json()


def pixels(data):
    return tifffile.imread(io.BytesIO(data)) if data[:2] == b"II" else np.asarray(Image.open(io.BytesIO(data)))


expected = {
    "token": token,
    "session": client.cookies[settings.SESSION_COOKIE_NAME].value,
    "answers": answers,
    "files": {url: hashlib.sha256(body(client.get(url))).hexdigest() for url in files},
    "pixels": {url: hashlib.sha256(pixels(body(client.get(url))).tobytes()).hexdigest() for url in pictures},
    "pages": [
        *(f"/murals/{north}/{part}" for part in ("", "mask/", "condition/")),
        *(f"/collections/{cave}/{part}" for part in ("", "work/", "lab/")),
        *(f"/studies/{study['id']}/", f"/experiments/{experiment}/", f"/references/{reference}/"),
        *(f"/gallery/murals/{each['id']}/" for each in answers["/api/public/exhibits/"]["results"]),
        *(f"/api/murals/{south}/tiles/0/0/0/", f"/api/references/{reference}/aligned/1/tiles/0/0/0/"),
    ],
    # The site is stopped with this still to do.
    "waiting": send("restorations", {"mural": south, "method": "telea"}, wait=False)["id"],
}
connection.close()
Path(settings.DATA_DIR, "expected.json").write_text(json.dumps(expected))
with tarfile.open(sys.argv[1], "w:xz") as archive:
    for path in sorted(settings.DATA_DIR.iterdir()):
        # Its messages name the machine, and are repeated if lost.
        if path.name not in ("queue", "tmp"):
            archive.add(path, path.name if path.name == "expected.json" else f"data/{path.name}")
