import equinox as eqx
import jax
import jax.numpy as jnp


def embed(key, batch):
    layer = eqx.nn.Linear(3, 5, key=key)
    return layer(batch)  # expect: JAX652


def main():
    return embed(jax.random.key(0), jnp.ones((8, 3)))
