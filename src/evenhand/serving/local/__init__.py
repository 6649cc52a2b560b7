"""Replies from a model in this process."""
