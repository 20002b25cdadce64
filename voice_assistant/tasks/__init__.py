"""The parts that look after a task and its agent."""
