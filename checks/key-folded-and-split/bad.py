import jax


def simulate(key, steps):
    start_key, _ = jax.random.split(key)
    start = jax.random.normal(start_key)
    kicks = []
    for step in range(steps):
        kicks.append(jax.random.normal(jax.random.fold_in(key, step)))  # expect: JAX207
    return [start, *kicks]


def main():
    return simulate(jax.random.key(0), 3)
