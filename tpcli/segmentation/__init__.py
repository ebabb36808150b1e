"""From frames to a record."""
