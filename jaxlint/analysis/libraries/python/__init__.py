"""Models of Python's built-ins and standard library."""
