"""Replies from an engine that holds the model. Nothing here imports torch."""
