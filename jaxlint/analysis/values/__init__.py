"""What the interpreter computes with: descriptions of values, and where in the source they come from."""
