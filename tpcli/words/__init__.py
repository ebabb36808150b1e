"""A video's words: from subtitles or speech, into sentences and titles."""
