"""What this app tells those above it. Apart from `scoring`, which reaches torch and so is not for the web process."""

from django.dispatch import Signal

# Sent by a restoration with its `losses`, worst first.
losses_judged = Signal()
