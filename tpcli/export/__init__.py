"""Writing a record in other formats. formats.py lists them."""
