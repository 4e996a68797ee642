"""Fits the weights of the listening layer: `python -m tools.fitting`."""
