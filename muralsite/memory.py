"""Keeps a process from growing with every tile that it reads.

glibc seldom reuses the aligned blocks that libvips frees, and does not hand them back unasked: a process that reads
one open mural at random grows by about half a megabyte a read.
"""

import ctypes
import platform
import threading
import time

SECONDS = 2.0


def keep_trimmed() -> None:
    if platform.libc_ver()[0] != "glibc":
        return
    trim = ctypes.CDLL("libc.so.6").malloc_trim

    def forever() -> None:
        while True:
            time.sleep(SECONDS)
            trim(0)

    threading.Thread(target=forever, daemon=True).start()
