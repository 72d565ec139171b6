import secrets
from functools import cache
from pathlib import Path

from filelock import FileLock

from muralsite.durable import replacing


@cache
def stored_secret(path: Path) -> str:
    """The site's secret key, made on first use. The lock keeps two processes from making one each."""
    with FileLock(path.with_suffix(".lock")):
        if not path.exists():
            with replacing(path) as partial:
                partial.touch(mode=0o600)
                partial.write_text(secrets.token_urlsafe(50))
    return path.read_text().strip()
