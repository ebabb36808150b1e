"""Reading and cutting video files. Nothing here imports torch."""
