"""What each key and button does."""
