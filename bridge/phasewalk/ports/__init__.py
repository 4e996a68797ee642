"""MIDI ports, and driving a duet or a loop through them in real time."""
