"""Clips, and what a musician would say about one: its grid, voices, role and key."""
