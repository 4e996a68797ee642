"""Search: playing gestures, and choosing among the candidates that pass the constraints."""
