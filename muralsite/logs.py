"""What the log may hold, and its form for collectors: one JSON object a line."""

import json
import logging
import re
import socket
from datetime import UTC, datetime

# Only these of a record's extras. Django's include the request, whose address may hold a secret.
FIELDS = ("job", "kind", "queue", "attempt", "outcome", "seconds", "status_code")
# An invitation, a study's link and a volunteer's key.
SECRET = re.compile(r"(/(?:join|rate|api/raters)/)[^/\s]+")


class WithoutSecrets(logging.Filter):
    """Django names the address of each request that fails."""

    def filter(self, record: logging.LogRecord) -> bool:
        if record.name.startswith("django."):
            record.msg, record.args = SECRET.sub(r"\1…", record.getMessage()), ()
        return True


class JsonLines(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        line = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname,
            "logger": record.name,
            "message": record.getMessage(),
            "host": socket.gethostname(),
            "process": record.process,
            **{name: getattr(record, name) for name in FIELDS if hasattr(record, name)},
        }
        if record.exc_info:
            line["traceback"] = self.formatException(record.exc_info)
        return json.dumps(line, default=str)
