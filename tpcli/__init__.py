"""Cut video into shots, events and story scenes with the Temporal Perceiver."""
