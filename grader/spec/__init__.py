"""From an exercise file to a checked `Exercise`."""
