"""Training: its recipes, its stages and its one loop."""
