"""Acmite as published: concept-guided training."""
