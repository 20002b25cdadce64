"""What the commands are built from: options, argument checks, and work that several share."""
