"""Models that say what comes next in a sequence: arrays in, arrays out."""
