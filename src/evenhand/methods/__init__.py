"""A folder for each method; `contract` says what a method is, and `registry` lists them."""
