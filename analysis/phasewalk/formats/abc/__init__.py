"""ABC 2.1: `tunebook` splits a file, `reader` parses a tune, and `notation` makes it a score."""
