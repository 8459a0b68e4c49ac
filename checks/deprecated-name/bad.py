import optax


def main():
    return optax.tree_utils.tree_scalar_mul(2.0, [1.0, 2.0])  # expect: JAX553
