import haiku as hk
import jax
import jax.numpy as jnp


def main():
    x = jnp.ones((2, 3))
    net = hk.transform(lambda x: hk.Linear(4)(x))
    params = net.init(jax.random.key(0), x)
    return net(params, x).shape  # expect: JAX457
