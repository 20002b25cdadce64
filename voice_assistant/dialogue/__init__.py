"""From what the user says to a decision, and from that to its effect."""
