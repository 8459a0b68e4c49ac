import jax
import jax.numpy as jnp


def add_noise(key, image):
    return image + jax.random.normal(key, image.shape)


def two_views(key, left, right):
    first = add_noise(key, left)
    second = add_noise(key, right)  # expect: JAX208
    return first, second


def main():
    return two_views(jax.random.key(0), jnp.zeros(3), jnp.zeros(3))
