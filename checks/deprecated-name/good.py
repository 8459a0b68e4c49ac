import optax


def main():
    return optax.tree_utils.tree_scale(2.0, [1.0, 2.0])
