"""Small helpers that know nothing of conversations."""
