"""The musical types: note, clip, scene, bars, key, chord and take."""
