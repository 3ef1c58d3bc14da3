"""Values: their kinds, and how they are read, compared and shown."""
