"""Working through many videos, in worker processes on this machine or on a Ray cluster."""
