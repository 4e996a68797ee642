"""What Phasewalk keeps in its data folder."""
