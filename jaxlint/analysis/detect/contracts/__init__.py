"""What each transform demands of its function and its arguments."""
