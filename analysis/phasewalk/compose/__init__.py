"""Putting figures on one part, given everything else."""
