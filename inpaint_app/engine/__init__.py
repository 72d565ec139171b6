"""Pixels in, pixels out: nothing here imports Django, Celery or libvips."""

import os

# Read when torch loads. Its threads otherwise spin while they wait, and on a busy machine run tens of times slower.
os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
