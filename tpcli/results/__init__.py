"""A record's life on disk: saving it with its exports, loading it again, and splitting a video by it."""
