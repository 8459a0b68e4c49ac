import jax.numpy as jnp


def main():
    return jnp.clip(jnp.array([-1.0, 2.0]), min=0.0)
