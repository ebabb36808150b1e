"""Changing a record with no model: selecting its boundaries, shaping its segments, and keeping corrections."""
