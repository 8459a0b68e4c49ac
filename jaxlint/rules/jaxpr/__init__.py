"""Rules on traced programs. They judge the events of `jaxlint.runtime`."""
