"""Benchmarks of rewriting and of counter-narratives, and their judge."""
