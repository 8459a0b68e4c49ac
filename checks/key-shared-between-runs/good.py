import jax
import jax.numpy as jnp


def add_noise(key, image):
    return image + jax.random.normal(key, image.shape)


def two_views(key, left, right):
    left_key, right_key = jax.random.split(key)
    first = add_noise(left_key, left)
    second = add_noise(right_key, right)
    return first, second


def main():
    return two_views(jax.random.key(0), jnp.zeros(3), jnp.zeros(3))
