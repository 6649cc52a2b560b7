"""A user's table as a benchmark; `kinds` tells which kind it is."""
