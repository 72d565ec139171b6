import os

from celery import Celery

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "muralsite.settings")

app = Celery("muralsite")
app.config_from_object("django.conf:settings", namespace="CELERY")
# Lazy: only a worker imports the tasks. The web process sends them by name.
app.autodiscover_tasks()
