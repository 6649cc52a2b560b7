"""Tokens, sentences, gendered words and agreement in English."""
