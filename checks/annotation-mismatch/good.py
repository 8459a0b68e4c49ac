import jax.numpy as jnp
from jaxtyping import Array, Float


def centre(points: Float[Array, "count 3"]):  # noqa: F722
    return points - points.mean(axis=0)


def main():
    return centre(jnp.ones((8, 3)))
