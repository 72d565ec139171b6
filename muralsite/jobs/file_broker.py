"""kombu's filesystem transport, with messages that appear whole.

Its own `_put` creates the file and then writes it. A worker that polls in between reads nothing, and dies.
"""

import time
import uuid
from pathlib import Path
from typing import Any

from kombu.transport import filesystem, virtual
from kombu.utils.json import dumps


class Channel(filesystem.Channel):
    # Each process keeps its bindings in memory. A file of them, cut short by a full disk, would stop every later start.
    supports_fanout = False
    get_table = virtual.Channel.get_table

    # Its two base classes disagree on the second argument's name.
    def _put(self, queue: str, payload: Any, **kwargs: Any) -> None:  # type: ignore[override]
        # Not synced, since the sweep repeats a message that is lost. Names sort by age.
        draft = Path(self.data_folder_out, f"{time.time_ns()}_{uuid.uuid4()}")
        try:
            draft.write_text(dumps(payload))
            draft.rename(f"{draft}.{queue}.msg")
        finally:
            draft.unlink(missing_ok=True)


class Transport(filesystem.Transport):
    Channel = Channel
