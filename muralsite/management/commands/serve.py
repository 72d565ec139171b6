import socket
from argparse import ArgumentParser
from typing import Any

import uvicorn
from django.core.management.base import BaseCommand

from muralsite.preparation import prepare_folders
from muralsite.supervisor import end_with_supervisor


class Command(BaseCommand):
    help = "Run the web server on a socket that is already listening. `up` starts this."
    requires_system_checks = []

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("descriptor", type=int)

    def handle(self, *args: Any, descriptor: int, **options: Any) -> None:
        end_with_supervisor()
        prepare_folders()
        config = uvicorn.Config(
            "muralsite.asgi:application",
            lifespan="off",
            log_config=None,
            # It would record volunteers' addresses, and the secrets in links.
            access_log=False,
            timeout_graceful_shutdown=3,
            ws_max_size=2**16,
        )
        uvicorn.Server(config).run([socket.socket(fileno=descriptor)])
