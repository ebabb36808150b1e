"""Scoring models, and looking inside them."""
