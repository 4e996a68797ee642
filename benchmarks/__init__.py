"""Speed, memory and musical quality. Run one with `python -m benchmarks.NAME`."""
