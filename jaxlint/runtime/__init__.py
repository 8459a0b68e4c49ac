"""Observes JAX, reads its jaxprs and HLO, and emits events. Importing the package does not import jax."""
