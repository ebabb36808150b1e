"""Reading back lists of segments that people have edited: CSV files and EDLs."""
