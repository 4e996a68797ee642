"""Scores, through music21. Only `piece` can be imported without loading music21."""
