"""The service: the page, its WebSocket and a few routes that read, behind one token."""
