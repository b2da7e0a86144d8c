"""`Option`, its one reader, the sets of options that agents use, and their execution."""
