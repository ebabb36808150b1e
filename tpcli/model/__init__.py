"""The Temporal Perceiver (Tan, Wang, Wu and Wang, arXiv 2203.00307), its losses and its stored weights."""
