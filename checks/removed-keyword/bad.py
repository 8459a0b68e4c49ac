import jax.numpy as jnp


def main():
    return jnp.clip(jnp.array([-1.0, 2.0]), a_min=0.0)  # expect: JAX552
