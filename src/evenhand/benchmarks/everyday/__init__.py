"""Bias in everyday tasks: decisions, picks, advice, letters, stories and pronouns."""
