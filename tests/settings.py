"""The real settings, on a data folder that lasts as long as the tests."""

import os
import tempfile

_data = tempfile.TemporaryDirectory(prefix="muralsite-tests-")
os.environ["MURALSITE_DATA_DIR"] = _data.name
for name in ("MURALSITE_URL", "MURALSITE_MODELS_DIR"):
    os.environ.pop(name, None)

from muralsite.settings import *  # noqa: E402, F403

PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
