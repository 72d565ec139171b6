import subprocess
import sys
import zipfile

import httpx

from tests.support.site import MANAGE, running_site


def test_an_installed_wheel_serves_its_own_pages(tmp_path, monkeypatch):
    subprocess.run(
        [sys.executable, "-m", "build", "--wheel", "--no-isolation", "-o", tmp_path, MANAGE.parent], check=True
    )
    [wheel] = tmp_path.glob("*.whl")
    names = zipfile.ZipFile(wheel).namelist()
    assert {name.split("/")[0] for name in names if "dist-info" not in name} == {
        "muralsite",
        "annotations",
        "inpaint_app",
    }
    assert "inpaint_app/engine/weights/auto.safetensors" in names
    installed = tmp_path / "installed"
    subprocess.run(
        [sys.executable, "-m", "pip", "install", "-q", "--no-deps", "--no-compile", "-t", installed, wheel], check=True
    )
    (installed / "muralsite/static/proof.txt").write_text("from the wheel")
    monkeypatch.setenv("PYTHONPATH", str(installed))
    with running_site(tmp_path, command=[installed / "bin/muralsite"]) as site:
        assert "Create account" in httpx.get(site.first_link, timeout=60).text
        assert httpx.get(f"{site.url}/static/proof.txt").text == "from the wheel"
        assert httpx.get(f"{site.url}/static/annotations/editor.js").status_code == 200
