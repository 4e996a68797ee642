"""Plan: cutting a clip into passages, and choosing the gestures and spans of each take."""
