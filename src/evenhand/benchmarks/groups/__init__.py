"""Cases x groups -> a reader -> a gap: the runner behind a user's file and the bundled tasks."""
