import io
import json
import shutil
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import numpy as np
import pytest
from django.apps import apps
from django.core.management import CommandError, call_command
from django.db import connection

from annotations.models import Collection, Mural, Revision
from annotations.models.masks import FrozenTile
from inpaint_app.models import Restoration
from inpaint_app.tuning.models import OwnModel
from muralsite.errors import Refusal
from muralsite.jobs.models import Job, Queue
from muralsite.operations import rows
from muralsite.operations.backups import Backup, lasting_files
from muralsite.operations.stored import file_sha256, stored_files
from tests.support.pictures import crack, png, wall
from tests.support.work import add_mural, paint, work


@pytest.fixture(autouse=True)
def home(settings, tmp_path, monkeypatch):
    """A data folder without other tests' files."""
    settings.DATA_DIR = tmp_path / "data"
    (settings.DATA_DIR / "tmp").mkdir(parents=True)
    settings.BROKER_DIR.mkdir(exist_ok=True)
    # It would move this process's temporary folder.
    monkeypatch.setattr("muralsite.preparation.prepare_folders", lambda: None)
    # Scoring would load networks.
    monkeypatch.setattr("inpaint_app.tasks.measure", lambda *_: [])
    return settings.DATA_DIR


@pytest.fixture
def restored(curator, mural):
    paint(curator, mural, crack())
    made = Restoration.bring(mural, curator.user, "By hand", io.BytesIO(png(wall(seed=1))), "result.png")
    work()
    made.refresh_from_db()
    return made


def command(*arguments):
    call_command(*map(str, arguments), stdout=(said := io.StringIO()))
    return said.getvalue()


def faults(*backup):
    with pytest.raises(CommandError, match="Faults found"):
        call_command("verify", *map(str, backup), stdout=(said := io.StringIO()))
    return said.getvalue()


def everything():
    models = (model for model in apps.get_models(include_auto_created=True) if model._meta.app_label != "auth")
    return {model: list(model._base_manager.order_by("pk").values_list()) for model in models}


def lose_database():
    call_command("flush", interactive=False, inhibit_post_migrate=True)


def elsewhere(action):
    """On another connection, as the running site is."""

    def act():
        with closing(connection):
            return action()

    with ThreadPoolExecutor() as pool:
        return pool.submit(act).result()


def flip(path, at=0.5):
    data = bytearray(path.read_bytes())
    data[int(len(data) * at)] ^= 0x10
    path.write_bytes(data)


def test_every_row_and_file_comes_back_and_no_site_is_overwritten(restored, home, tmp_path):
    for name in ("new-kind/file", "tmp/scratch", "murals/.1.partial"):
        (home / name).parent.mkdir(exist_ok=True)
        (home / name).write_text(name)
    (home / "new-kind/empty").touch()
    before, files = everything(), {name: file_sha256(home / name) for name in lasting_files(home)}
    assert "new-kind/file" in files and not {"tmp/scratch", "murals/.1.partial"} & files.keys()
    command("backup", backup := tmp_path / "backup")
    assert "are whole" in command("verify", backup) and backup.stat().st_mode & 0o077 == 0
    with pytest.raises(Refusal, match="already holds a site"):
        command("restore_backup", backup)
    lose_database()
    (home / "new-kind/file").write_text("another site's")
    with pytest.raises(Refusal, match="new-kind/file, which is not as in the backup"):
        command("restore_backup", backup)
    shutil.rmtree(home)

    # A spoiled file is named and left out, and costs nothing else.
    flip(damaged := backup / "files" / restored.file)
    assert restored.file in faults(backup)
    with pytest.raises(CommandError, match=f"left out(.|\n)*{restored.file}"):
        command("restore_backup", backup)
    assert everything() == before and not (home / restored.file).exists()
    flip(damaged)
    shutil.copy(damaged, home / restored.file)
    assert {name: file_sha256(home / name) for name in lasting_files(home)} == files


def test_a_backup_is_of_one_moment_and_holds_up_no_writer(restored, collection, home, tmp_path, monkeypatch):
    snapshot, dump, added = rows.snapshot, rows.dump, []

    def upload_then_snapshot():
        added.append(add_mural(collection, wall(seed=2), "just in time.png"))
        return snapshot()

    def change_then_dump(*arguments):
        assert elsewhere(lambda: Restoration.objects.all().delete())
        (home / restored.file).unlink()
        elsewhere(lambda: Collection.start(None, "Too late"))
        return dump(*arguments)

    with monkeypatch.context() as patch:
        patch.setattr(rows, "snapshot", upload_then_snapshot)
        patch.setattr(rows, "dump", change_then_dump)
        command("backup", tmp_path / "backup")
    lose_database()
    shutil.rmtree(home)
    command("restore_backup", tmp_path / "backup")
    assert (Restoration.objects.get(), Collection.objects.get(), Mural.objects.count()) == (restored, collection, 2)
    assert "6 files are whole" in command("verify")


def test_a_later_backup_shares_unchanged_files_and_tells_of_damage(mural, home, tmp_path):
    command("backup", first := tmp_path / "first")
    flip(mural.original_path)
    with pytest.raises(CommandError, match=r"already damaged(.|\n)*photograph of “wall”, has changed"):
        command("backup", second := tmp_path / "second", "--reuse", first)
    assert (first / "files" / mural.working_copy).samefile(second / "files" / mural.working_copy)
    assert file_sha256(first / "files" / mural.original) == mural.sha256
    flip(first / "files" / mural.working_copy)
    flip(mural.original_path)
    command("backup", third := tmp_path / "third", "--reuse", first)
    assert "are whole" in command("verify", third)
    for folder, cause in ((first, "not empty"), (home / "backup", "outside the data folder")):
        with pytest.raises(Refusal, match=cause):
            command("backup", folder)

    manifest = json.loads((first / "manifest.json").read_text())
    for change, cause in (
        ({"migrations": [["annotations", "9999_later"]]}, "newer Muralsite"),
        ({"files": {"../escaped": manifest["files"][mural.original]}}, "outside the data folder"),
        ({"files": None}, "is damaged"),
    ):
        (first / "manifest.json").write_text(json.dumps(manifest | change))
        with pytest.raises(Refusal, match=cause):
            Backup(first).restore()
    (first / "manifest.json").unlink()
    with pytest.raises(Refusal, match="never finished"):
        Backup(first)


def test_verify_finds_a_flipped_bit_in_any_file_and_a_changed_mask(restored, collection, home):
    job = Job.submit("check_model", collection.pk, collection.pk, Queue.GPU)
    model = OwnModel(collection=collection, name="Ours", job=job)
    model.folder.mkdir(parents=True)
    model.weights.write_bytes(b"weights")
    model.sha256 = file_sha256(model.weights)
    model.save()
    assert {file.path for file in stored_files()} == {home / name for name in lasting_files(home)}
    assert "5 files are whole" in command("verify")
    rng = np.random.default_rng(0)
    for file in stored_files():
        flip(file.path, at := rng.uniform(0.3, 0.6))
        assert str(file.path) in faults()
        flip(file.path, at)
        whole = file.path.read_bytes()
        file.path.write_bytes(whole[: len(whole) // 2])
        assert file.fault()
        file.path.write_bytes(whole)
    model.weights.unlink()
    FrozenTile.objects.update(bits=b"other")
    said = faults()
    assert "the weights of “Ours”, is missing" in said
    assert f"Revision {Revision.objects.get().number} of a mask of “wall”" in said
