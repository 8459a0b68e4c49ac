"""A file's text and tree, notebooks, and finding the files that imports name."""
