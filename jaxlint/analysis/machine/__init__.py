"""The interpreter's state: the heap, frames, calls and events, and the joins of what paths leave behind."""
