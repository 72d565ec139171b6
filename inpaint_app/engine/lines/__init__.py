"""Edges and line drawings of the known paint. Nothing here imports torch, so a web process may use it."""
