"""Blind trials of the music: sheets for judges, and tallies of their verdicts."""
