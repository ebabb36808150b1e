"""Training data that tpcli makes itself, with exact labels."""
