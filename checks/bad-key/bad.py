import jax


def draw(key):
    first, second, third = jax.random.split(key)  # expect: JAX360
    return [jax.random.normal(subkey) for subkey in (first, second, third)]


def main():
    return draw(jax.random.key(0))
