"""A conversation in a terminal: its transcript, its questions, and the screen of `talk`."""
