"""Running the models along a video."""
