"""A job's way into the engine and out again, and its recipe. It reads no disk."""
