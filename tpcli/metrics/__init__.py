"""Scoring boundaries against labels: each benchmark by its official rule, and any model during training."""
