"""Keeps the site's processes alive, and takes them down together."""

import logging
import os
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Sequence
from dataclasses import dataclass

logger = logging.getLogger(__name__)

GRACE_SECONDS = 8
SUPERVISED = "MURALSITE_SUPERVISED"


@dataclass
class Child:
    name: str
    command: Sequence[str]
    descriptors: Sequence[int] = ()
    process: subprocess.Popen[bytes] | None = None
    due: float = 0
    pause: float = 0.5

    def tend(self) -> None:
        now = time.monotonic()
        if self.process and self.process.poll() is not None:
            # Back off from a process that dies as it starts.
            self.pause = 0.5 if now - self.due > 30 else min(2 * self.pause, 30)
            logger.warning("%s ended with status %d; restarting it", self.name, self.process.returncode)
            self.process, self.due = None, now + self.pause
        if not self.process and now >= self.due:
            self.due = now
            # Its own group, so that Ctrl-C reaches only us. Not its own session, across which Linux ignores `nice`.
            self.process = subprocess.Popen(
                [sys.executable, "-P", "-m", "muralsite", *self.command],
                stdin=subprocess.PIPE,
                pass_fds=self.descriptors,
                process_group=0,
                env=os.environ | {SUPERVISED: "1", "PYTHONPATH": os.pathsep.join(sys.path)},
            )
            logger.info("%s started, process %d", self.name, self.process.pid)


def several(count: int, name: str, command: Sequence[str], descriptors: Sequence[int] = ()) -> list[Child]:
    return [Child(f"{name} {number + 1}" if number else name, command, descriptors) for number in range(count)]


def supervise(children: Sequence[Child]) -> None:
    """Returns after SIGINT, SIGTERM or SIGHUP, once every child has gone."""
    signals: list[int] = []
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, lambda received, frame: signals.append(received))
    try:
        while not signals:
            for child in children:
                child.tend()
            time.sleep(0.1)
    finally:
        processes = [child.process for child in children if child.process]
        for process in processes:
            process.terminate()
        deadline = time.monotonic() + GRACE_SECONDS
        for process in processes:
            try:
                process.wait(max(0, deadline - time.monotonic()))
            except subprocess.TimeoutExpired:
                process.kill()
                process.wait()


def end_with_supervisor() -> None:
    """In a child: stop when the supervisor's end of our standard input closes, even if it was killed outright."""

    def wait() -> None:
        os.read(0, 1)
        os.kill(os.getpid(), signal.SIGTERM)

    if os.environ.get(SUPERVISED):
        threading.Thread(target=wait, daemon=True).start()
