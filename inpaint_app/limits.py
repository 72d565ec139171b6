"""Bounds on a restoration's settings, shared by the API and the command."""

MOST_MARGIN = 64
MOST_SEED = 2**31 - 1
