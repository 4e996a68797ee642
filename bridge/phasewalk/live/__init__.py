"""Builds the Max for Live device and installs it."""
