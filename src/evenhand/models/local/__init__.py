"""Models that run in this process. All knowledge of architectures is here."""
