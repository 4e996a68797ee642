"""New bars in the manner of a clip or a style: a rhythm, its chords, and then their notes."""
