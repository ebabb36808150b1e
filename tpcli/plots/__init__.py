"""Figures, drawn with matplotlib and saved without a display."""
