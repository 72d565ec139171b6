"""A 2.1 gigapixel photograph through two web processes, a cut connection and a killed server; then two refusals.

    python benchmarks/uploading.py [--side 46000]

Needs about 7 GB of disk. Linux only, since time and memory are read from /proc.
"""

import argparse
import hashlib
import io
import os
import re
import signal
import socket
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import tifffile

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from tests.support.formats import png_claiming
from tests.support.pictures import pixels_of
from tests.support.site import Api, running_site, until

PART = 2**23


def write_bands(path: Path, side: int) -> None:
    """Grey and uncompressed. Each row's level is its number, by sixteens."""
    tifffile.imwrite(path, shape=(side, side), dtype=np.uint8, bigtiff=True, rowsperstrip=16)
    with tifffile.TiffFile(path) as tiff, path.open("r+b") as file:
        file.seek(tiff.pages.first.dataoffsets[0])
        for row in range(side):
            file.write(bytes([row // 16 % 256]) * side)


def seconds(pid: int) -> float:
    return sum(map(int, Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[11:13])) / 100


def peak(pid: int) -> str:
    return f"{int(re.findall(r'VmHWM:.*?([0-9]+)', Path(f'/proc/{pid}/status').read_text())[0]) // 1024} MB at most"


def cut_off(api: Api, route: str, part: bytes) -> None:
    """Half a part, and then nothing."""
    lines = [f"PUT /api/{route} HTTP/1.1", "Host: localhost", f"Content-Length: {len(part)}"]
    head = "\r\n".join([*lines, f"Authorization: {api.headers['Authorization']}", "", ""])
    with socket.create_connection((api.base_url.host, api.base_url.port)) as connection:
        connection.sendall(head.encode() + part[: len(part) // 2])


def main(side: int) -> None:
    with tempfile.TemporaryDirectory() as folder, running_site(Path(folder)) as site:
        write_bands(path := Path(folder, "wall.tif"), side)
        first, listener = site.administrator(), socket.create_server(("127.0.0.1", 0))
        serve = [*site.command, "serve", str(listener.fileno())]
        other = subprocess.Popen(serve, env=site.env, pass_fds=[listener.fileno()], stdin=subprocess.PIPE)
        try:
            second = Api(
                base_url=f"http://127.0.0.1:{listener.getsockname()[1]}/api/", headers=first.headers, timeout=120
            )
            collection, size, digest = (
                second.make("collections/", name="Scans")["id"],
                path.stat().st_size,
                hashlib.sha256(),
            )
            upload = first.make("uploads/", collection=collection, name=path.name, size=size)
            before = {pid: seconds(pid) for pid in (other.pid, site.pid("cpu worker"))}
            with path.open("rb") as file:
                for number, offset in enumerate(range(0, size, PART)):
                    digest.update(part := file.read(PART))
                    route = f"uploads/{upload['id']}/parts/{offset}/"
                    if number == 2:
                        cut_off(first, route, part)
                    if number == 3:
                        os.kill(site.pid("web"), signal.SIGKILL)
                    upload = (first, second)[number % 2].put(route, content=part).raise_for_status().json()
            print(f"{side**2 / 1e9:.2f} gigapixels in {size / 1e9:.2f} GB")
            print(
                f"A web process, half of the parts: {seconds(other.pid) - before[other.pid]:.1f} s, {peak(other.pid)}"
            )

            def settled(route: str) -> dict | None:
                time.sleep(2)
                answer = first.get(route).json()
                return answer if answer["job"]["state"] not in ("queued", "running") else None

            [mural] = until(lambda: settled(f"uploads/{upload['id']}/"), 3600)["added"]
            assert mural["sha256"] == digest.hexdigest()
            assert until(lambda: settled(f"murals/{mural['id']}/"), 3600)["ready"]
            last = (side - 1) // 512
            tile = pixels_of(first.get(f"murals/{mural['id']}/tiles/0/{last}/{last}/").content)
            assert abs(int(tile[8, 0, 0]) - last * 32 % 256) < 3
            worker = site.pid("cpu worker")
            print(f"The worker, storing and tiling it: {seconds(worker) - before[worker]:.1f} s, {peak(worker)}")

            started = seconds(other.pid)
            files = {"file": ("huge.png", io.BytesIO(png_claiming(70_000, 60_000)))}
            print(second.post(f"collections/{collection}/upload/", files=files).json())
            print(second.post("uploads/", json={"collection": collection, "name": "a.tif", "size": 10**12}).json())
            print(f"Refusing both: {seconds(other.pid) - started:.2f} s, {peak(other.pid)}")
        finally:
            other.terminate()
            other.wait()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--side", type=int, default=46_000)
    main(parser.parse_args().side)
