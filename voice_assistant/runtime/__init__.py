"""Opening conversations, putting their parts together, and connecting transports."""
