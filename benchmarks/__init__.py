"""Speed, memory and musical quality. Run them with `python -m benchmarks`."""
