"""Plans: which parts to write, on which chords and in which idiom, and which drafts to keep."""
