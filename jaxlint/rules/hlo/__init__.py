"""Rules on compiled programs. They judge the events of `jaxlint.runtime`."""
