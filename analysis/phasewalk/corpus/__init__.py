"""Analysing many files: in parallel, and never the same one twice."""
