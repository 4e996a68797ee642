"""The server that varies clips for the device and other clients."""
