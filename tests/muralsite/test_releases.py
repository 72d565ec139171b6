"""What an earlier release stored opens whole. tests/releases/make.py made the folder, with that release's code."""

import os
import subprocess
import sys
import tarfile

import pytest

from tests.support.site import MANAGE, own_database


@pytest.fixture
def old(tmp_path):
    with tarfile.open(MANAGE.parent / "tests/releases/0.1.0.tar.xz") as archive:
        archive.extraction_filter = getattr(tarfile, "data_filter", None)
        archive.extractall(tmp_path)
    return tmp_path


def run(data, *arguments, **env):
    embedded = {"DATABASE_URL": "", "REDIS_URL": "", "DJANGO_SETTINGS_MODULE": "muralsite.settings"}
    env = os.environ | embedded | {"MURALSITE_DATA_DIR": str(data), **env}
    done = subprocess.run([sys.executable, *arguments], env=env, cwd=MANAGE.parent, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def test_a_data_folder_of_the_first_release_opens_whole(old):
    assert "are whole" in run(old / "data", "-m", "tests.releases.reading", old / "expected.json")


@pytest.mark.database
def test_its_backup_from_before_the_upgrade_restores_whole_on_either_database(old):
    run(old / "data", MANAGE, "backup", old / "backup")
    with own_database() as env:
        said = run(old / "new", MANAGE, "restore_backup", old / "backup", **env)
        assert ("PostgreSQL" if env else "SQLite") in said
        assert "are whole" in run(old / "new", "-m", "tests.releases.reading", old / "expected.json", **env)
    assert (old / "new/secret-key").stat().st_mode & 0o077 == 0
