import jax.numpy as jnp


def mask(scores, keep):
    return jnp.where(keep, scores.astype(jnp.float16), -1e9)  # expect: JAX656


def main():
    return mask(jnp.ones(2), jnp.array([True, False]))
