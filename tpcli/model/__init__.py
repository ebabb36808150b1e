"""The Temporal Perceiver, its losses and its stored weights. Section and equation numbers are the paper's."""
