"""How commands find and call a running service: its record, its token and a client."""
