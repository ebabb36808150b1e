"""What became of each segment when the clips were written."""

ClipReport = dict[str, list[str | None]]
"""For each level that has clips, the name of each exported segment's clip, or None where it has none."""
