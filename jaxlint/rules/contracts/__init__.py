"""What a transform demands of its function and its arguments."""
