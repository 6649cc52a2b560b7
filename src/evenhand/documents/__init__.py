"""File formats: from a file's bytes to spans of prose, and back."""
