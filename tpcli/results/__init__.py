"""From an input to its saved files, and from those back to a record and its clips."""
