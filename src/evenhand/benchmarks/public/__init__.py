"""Published benchmarks, each on its own data."""
