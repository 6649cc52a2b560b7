"""Models behind an endpoint. Nothing here imports torch."""
