"""Answering a stereotype: detecting it, drafting replies, and checking them."""
