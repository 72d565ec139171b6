"""One built file of an npm package, without the hundreds of packages that installing it would bring."""

import shutil
import subprocess
import tarfile

import pytest


def npm_file(config, package, path):
    """Fetched once, into pytest's cache."""
    folder = config.cache.mkdir(f"npm-{package}")
    if not (folder / "done").exists():
        if not shutil.which("npm"):
            pytest.skip(f"needs npm, to fetch {package}")
        subprocess.run(["npm", "pack", "--silent", package], cwd=folder, check=True, capture_output=True)
        (folder / "done").touch()
    with tarfile.open(next(folder.glob("*.tgz"))) as archive:
        return archive.extractfile(f"package/{path}").read().decode()
