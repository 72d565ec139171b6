import os

from channels.routing import ProtocolTypeRouter, URLRouter
from django.core.asgi import get_asgi_application
from django.urls import get_resolver, path
from django.utils.module_loading import import_string

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "muralsite.settings")
site = get_asgi_application()
# By name, like the apps in `urls`: this package imports none of those above it.
pages = import_string("inpaint_app.review.express.Express")(site)
pages = import_string("inpaint_app.gallery.express.TileExpress")(pages)

from muralsite.gate import Gate  # noqa: E402
from muralsite.jobs.consumers import JobConsumer  # noqa: E402
from muralsite.policy import with_policy  # noqa: E402

# Import every view now, rather than during the first visitor's request.
get_resolver().url_patterns  # noqa: B018

SOCKETS = [path("ws/jobs/", JobConsumer.as_asgi())]
application = Gate(ProtocolTypeRouter({"http": with_policy(pages), "websocket": URLRouter(SOCKETS)}))
