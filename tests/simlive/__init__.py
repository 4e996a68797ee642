"""A simulated Live, since the real one cannot run in a test.

It opens the built .amxd, wires the boxes by their cords, runs the real script and uses real UDP.
It follows Cycling '74's and Ableton's documentation, and refuses whatever they do not allow.
"""
