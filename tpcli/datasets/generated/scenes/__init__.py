"""Films that are assembled from real shots, with known scenes."""
