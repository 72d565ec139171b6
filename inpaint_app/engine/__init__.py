"""Pixels in, pixels out: nothing here imports Django, Celery or libvips."""
