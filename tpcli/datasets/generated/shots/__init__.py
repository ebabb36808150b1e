"""Reels that are edited from raw footage, with known transitions."""
