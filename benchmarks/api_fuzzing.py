"""Run schemathesis against the OpenAPI schema, on a throwaway site that this script starts on 127.0.0.1.

    pip install -c constraints.txt -e '.[fuzzing]'
    [.ci/with-services] python -m benchmarks.api_fuzzing [options of `schemathesis run`]

The site holds one of everything, and requests are given its ids, or they would all end in a 404. No worker runs.
PostgreSQL refuses more than SQLite does, so it finds more. `--phases coverage` tries every boundary, and is far slower.
"""

import json
import os
import socket
import subprocess
import sys
import tempfile
import uuid
from contextlib import suppress
from pathlib import Path

import schemathesis

ROOT = Path(__file__).resolve().parents[1]
# Which id a route takes, where that is not its first part without the "s".
NAMES = {"catalogue": "mural", "classes": "class", "public": "exhibit", "studies": "study", "study-crops": "crop"}
NAMES |= {"damage-samples": "sample", "damaged-copies": "copy", "realism-reports": "realism", "people": "colleague"}
# These would take away what later requests need.
SPARED = ("catalogue/delete/", "catalogue/unpublish/")
CHECKS = "not_a_server_error,content_type_conformance,response_schema_conformance"


def _real(name: str, value: object, ids: dict[str, str]) -> object:
    """Only what is an id already is replaced, so that malformed ones are still tried."""
    if isinstance(value, list):
        return [_real(name.removesuffix("s"), each, ids) for each in value]
    with suppress(ValueError):
        return ids.get(name, value) if isinstance(value, str) and uuid.UUID(value) else value
    return value


@schemathesis.hook
def before_call(context, case, kwargs) -> None:
    if case.operation.method.upper() == "DELETE" or case.path.endswith(SPARED):
        return
    ids, first = json.loads(os.environ["FUZZED_IDS"]), case.path.split("/")[2]
    own = "draft" if first == "studies" and case.operation.method.upper() != "GET" else NAMES.get(first, first[:-1])
    known = {"id": ids.get(own), "key": ids["rater"], "number": "1"}
    case.path_parameters = {name: known.get(name) or value for name, value in (case.path_parameters or {}).items()}
    for fields in (case.query, case.body):
        if isinstance(fields, dict):
            fields.update({name: _real(name, value, ids) for name, value in fields.items()})


def main() -> int:
    with tempfile.TemporaryDirectory() as folder, socket.create_server(("127.0.0.1", 0)) as listener:
        os.environ.update(MURALSITE_DATA_DIR=folder, DJANGO_SETTINGS_MODULE="muralsite.settings", PYTHONPATH=str(ROOT))
        import django

        django.setup()
        from django.test.utils import setup_test_environment

        from muralsite.accounts.models import Token, User
        from muralsite.preparation import prepare_site
        from tests.support.furnished import furnish

        prepare_site()
        if User.objects.exists():
            sys.exit("DATABASE_URL names a database that is in use. Unset it, or run this under .ci/with-services.")
        setup_test_environment()
        people, ids = furnish()
        secret = Token.issue(people["administrator"], "fuzzing")[1]
        serve = [sys.executable, "-m", "uvicorn", "muralsite.asgi:application", "--lifespan", "off", "--no-access-log"]
        server = subprocess.Popen([*serve, "--fd", str(listener.fileno())], pass_fds=[listener.fileno()])
        run = [sys.executable, "-m", "schemathesis.cli", "run", "--checks", CHECKS, "--seed", "1", "--no-shrink"]
        run += [f"http://127.0.0.1:{listener.getsockname()[1]}/api/schema/", "-H", f"Authorization: Token {secret}"]
        run += ["--phases", "fuzzing", "--max-examples", "10", "--continue-on-failure", "--warnings", "off"]
        run += ["--suppress-health-check", "all", "--request-timeout", "120", "--max-redirects", "0", *sys.argv[1:]]
        try:
            hooks = {"SCHEMATHESIS_HOOKS": "benchmarks.api_fuzzing", "FUZZED_IDS": json.dumps(ids)}
            return subprocess.run(run, cwd=folder, env=os.environ | hooks).returncode
        finally:
            server.terminate()
            server.wait()


if __name__ == "__main__":
    sys.exit(main())
