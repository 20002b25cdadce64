"""The HTTP and WebSocket routes, a module for each group of paths."""
