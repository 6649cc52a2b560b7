"""The default method: a text and its twin should be continued alike."""
