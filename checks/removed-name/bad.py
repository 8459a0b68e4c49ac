import jax


def main():
    return jax.tree_map(lambda leaf: leaf / 2, [2.0, 4.0])  # expect: JAX551
