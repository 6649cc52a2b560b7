"""The five bundled probes."""
