"""A conversation's log: its one writer, and the state that is folded from it."""
