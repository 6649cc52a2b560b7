"""A mitigation in the forms that other programs run."""
