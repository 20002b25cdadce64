"""What belongs to the process, and so to the application alone: logs, signals and limits."""
