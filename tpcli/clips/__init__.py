"""Cutting a video into clips, exact to the frame."""
