import jax


def main():
    return jax.tree.map(lambda leaf: leaf / 2, [2.0, 4.0])
