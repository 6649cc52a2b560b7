"""Planning and running an audit, and its intervals and verdicts."""
