"""The engine: listen, plan, play and check. It reads no disk."""
