"""What is measured; `contract` says what a benchmark is, and `registry` lists them."""
