"""Rewriting prose inclusively: the engines, and the project settings."""
