import jax.numpy as jnp
from jaxtyping import Array, Float


def centre(points: Float[Array, "count 3"]):  # expect: JAX653
    return points - points.mean(axis=0)


def main():
    return centre(jnp.ones((3, 8)))
