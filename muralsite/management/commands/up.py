import socket
from argparse import ArgumentParser
from typing import Any

from django.conf import settings
from django.core.management.base import BaseCommand, CommandError
from django.db import connection
from django.urls import reverse

from muralsite.accounts.models import Invitation
from muralsite.preparation import prepare_site
from muralsite.supervisor import several, supervise


def count(text: str) -> int:
    if (number := int(text)) < 0:
        raise ValueError(text)
    return number


class Command(BaseCommand):
    help = "Migrate, then run the web server and the workers until Ctrl-C."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--port", type=int, default=8000, help="0 picks a free one")
        parser.add_argument("--host", default="127.0.0.1", help="the address to listen on")
        parser.add_argument("--web", type=count, default=1, metavar="N", help="web processes, which share the port")
        parser.add_argument("--cpu-workers", type=count, default=1, metavar="N")
        parser.add_argument("--gpu-workers", type=count, default=1, metavar="N")

    def handle(self, *args: Any, host: str, port: int, **options: Any) -> None:
        if not options["web"]:
            raise CommandError("`up` needs a web process. For a machine that only works, run `worker`.")
        if host not in ("127.0.0.1", "localhost", "::1") and not settings.SITE_URL:
            raise CommandError(
                "Set MURALSITE_URL to the address that people will type, such as http://murals.lan:8000."
            )
        # Held here, so that visitors wait rather than fail while the web process starts or restarts.
        try:
            listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
        except (OSError, OverflowError) as error:
            raise CommandError(f"Cannot listen on {host}, port {port}: {error}. Choose another with --port.") from error
        prepare_site()
        str(settings.SECRET_KEY)
        address = settings.SITE_URL or f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}"
        self.stdout.write(f"Muralsite is at {address}/ and keeps its data in {settings.DATA_DIR}. Ctrl-C stops it.")
        if secret := Invitation.first_administrator():
            link = address + reverse("join", args=[secret])
            self.stdout.write(f"\nOpen this one-time link to create the first administrator:\n\n    {link}\n")
        self.stdout.flush()
        connection.close()
        supervise(
            [
                *several(options["web"], "web", ["serve", str(listener.fileno())], [listener.fileno()]),
                *several(options["cpu_workers"], "cpu worker", ["worker", "cpu"]),
                # Lower priority, so that painting and tiles stay quick during a long restoration.
                *several(options["gpu_workers"], "gpu worker", ["worker", "gpu", "--nice", "5"]),
            ]
        )
