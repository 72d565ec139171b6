import os

from channels.routing import ProtocolTypeRouter, URLRouter
from django.core.asgi import get_asgi_application
from django.urls import get_resolver, path

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "muralsite.settings")
pages = get_asgi_application()

from channels.auth import AuthMiddlewareStack  # noqa: E402

from muralsite.jobs.consumers import JobConsumer  # noqa: E402

# Import every view now, rather than during the first visitor's request.
get_resolver().url_patterns  # noqa: B018

sockets = AuthMiddlewareStack(URLRouter([path("ws/jobs/", JobConsumer.as_asgi())]))
application = ProtocolTypeRouter({"http": pages, "websocket": sockets})
