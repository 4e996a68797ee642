"""The methods as the thesis has them, for `--raw`: no ranking, and no guard but valid notes."""
