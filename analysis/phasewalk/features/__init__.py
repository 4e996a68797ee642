"""Listen: what a clip or a scene holds. The engine and the report both ask here."""
