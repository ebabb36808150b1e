"""Feature extractors: from a video to one row for each frame, sample or shot. extractors.py lists them."""
