import haiku as hk
import jax
import jax.numpy as jnp


def main():
    layer = hk.Linear(4)  # expect: JAX456
    net = hk.transform(lambda x: layer(x))
    return len(net.init(jax.random.key(0), jnp.ones(3)))
