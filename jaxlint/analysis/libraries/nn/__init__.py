"""Models of the neural-network libraries."""
