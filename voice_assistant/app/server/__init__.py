"""The service: the page, its WebSocket and its HTTP routes, behind one token."""
