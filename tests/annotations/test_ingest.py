import hashlib
import unicodedata

import numpy as np
import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import CommandError, call_command

from annotations.models import Mural
from tests.support.editing import stored_mask
from tests.support.formats import zipped
from tests.support.pictures import crack, pixels_of, png, save, wall
from tests.support.work import body, client_for, paint, work


def upload(client, collection, name, data):
    file = SimpleUploadedFile(name, data)
    return client.post(f"/api/collections/{collection.pk}/upload/", {"file": file}, format="multipart")


def test_the_original_is_kept_byte_for_byte(curator, collection, tmp_path):
    data = save(tmp_path / "wall.jpg", wall()).read_bytes()
    [mural] = upload(curator, collection, "சுவர்.JPG", data).data["added"]
    assert (mural["title"], mural["sha256"], mural["ready"]) == ("சுவர்", hashlib.sha256(data).hexdigest(), False)
    assert body(curator.get(f"/api/murals/{mural['id']}/original/")) == data
    work()
    assert pixels_of(body(curator.get(f"/api/murals/{mural['id']}/tiles/0/0/0/"))).shape == (150, 200, 3)
    assert curator.get(f"/api/murals/{mural['id']}/tiles/0/1/0/").status_code == 404


def test_a_zip_adds_its_photographs_and_names_what_it_leaves_out(curator, collection):
    decomposed = unicodedata.normalize("NFD", "café")
    files = {f"walls/{decomposed}.png": png(wall()), "../../up.png": png(wall(seed=1)), "copy.png": png(wall())}
    files |= {"bad.jpg": b"no picture", "__MACOSX/._x.png": b"", "walls/.DS_Store": b""}
    answer = upload(curator, collection, "walls.zip", zipped(files)).data
    assert [mural["title"] for mural in answer["added"]] == ["café", "up"]
    assert [text.split(".")[0] for text in answer["refused"]] == ["copy", "bad"]


def test_a_zip_that_does_not_flag_its_names_as_utf8_keeps_them(curator, collection):
    data = zipped({"xxxxxx.png": png(wall())}).replace(b"xxxxxx", "北壁".encode())
    assert upload(curator, collection, "walls.zip", data).data["added"][0]["title"] == "北壁"


@pytest.mark.parametrize(
    ("name", "cause"), [("a.png", "not a readable image"), ("a.pdf", "not an image"), ("a.zip", "not a zip")]
)
def test_a_bad_upload_is_refused_with_its_cause(curator, collection, name, cause):
    response = upload(curator, collection, name, b"something else")
    assert response.status_code == 400 and f"{name} is {cause}" in response.data["detail"]
    assert not Mural.objects.exists()


def test_a_file_that_fails_only_when_decoded_says_so_on_its_job(curator, collection):
    [mural] = upload(curator, collection, "short.png", png(wall(600, 600))[:200_000]).data["added"]
    work()
    job = curator.get(f"/api/jobs/{mural['job']['id']}/").data
    assert job["state"] == "failed" and "short.png is damaged or cut short" in job["error"]
    assert b"damaged or cut short" in curator.get(f"/collections/{collection.pk}/").content


def test_a_deleted_photograph_keeps_its_file_and_can_be_added_again(curator, collection, mural):
    assert upload(curator, collection, "again.png", png(wall())).status_code == 400
    assert curator.delete(f"/api/murals/{mural.pk}/").status_code == 204
    assert curator.get(f"/api/murals/{mural.pk}/").status_code == 404 and mural.original_path.exists()
    assert upload(curator, collection, "again.png", png(wall())).status_code == 201


def test_import_pairs_masks_by_stem_and_a_second_run_undoes_nothing(curator, collection, tmp_path):
    save(tmp_path / "images/café.jpg", wall())
    save(tmp_path / "images/bare.png", wall(seed=1))
    save(tmp_path / "images/masks" / unicodedata.normalize("NFD", "Café.png"), crack())
    arguments = ("import_murals", tmp_path / "images", "--collection", "Cave 285", "--masks", tmp_path / "images/masks")
    call_command(*arguments)
    bare, masked = collection.murals.all()

    def mask_of(mural):
        return stored_mask(curator.get(f"/api/murals/{mural.pk}/mask/").data, 200, 150)

    assert np.array_equal(mask_of(masked), crack()) and not mask_of(bare).any()
    paint(curator, masked, crack(), value=False)
    call_command(*arguments)
    assert collection.murals.count() == 2 and not mask_of(masked).any()


def test_import_names_a_bad_pair_and_goes_on(collection, tmp_path, django_user_model):
    for seed, name in enumerate(("a.png", "b.png")):
        save(tmp_path / "images" / name, wall(seed=seed))
    save(tmp_path / "masks/a.png", crack(150, 200))
    with pytest.raises(CommandError, match=r"a\.png is 150 × 200 px, but its image is 200 × 150 px"):
        call_command("import_murals", tmp_path / "images", "--collection", "New", "--masks", tmp_path / "masks")
    murals = client_for(django_user_model.objects.create_superuser("admin")).get("/api/murals/").data["results"]
    assert [mural["title"] for mural in murals] == ["b"]
