"""Ways to write an array of a wanted type. Each takes a scope and the type, and gives None if it cannot."""

import math

from shape_types import FLOATS, Array


def constructor(s, t):
    dtype, shape = s.dtype(t.dtype), t.shape
    given = "" if t.dtype == "float32" and s.chance(0.8) else s.pick(f", {dtype}", f", dtype={dtype}")
    ways = [f"jnp.ones({shape}{given})", f"jnp.zeros({shape}{given})", f"jnp.full({shape}, 1, {dtype})"]
    if t.dtype != "bool":
        ways.append(
            f"jnp.arange({math.prod(shape)}, dtype={dtype})" + f".reshape({shape})" * (len(shape) != 1)
        )
    if len(shape) == 1:
        ways += [f"jnp.ones({shape[0]}{given})", f"jnp.array([{', '.join(['1.0'] * shape[0])}]{given})"]
        ways += [f"jnp.linspace(0, 1, {shape[0]})"] * (t.dtype == "float32")
    if len(shape) == 2:
        ways.append(f"jnp.eye({shape[0]}, {shape[1]}, dtype={dtype})")
    if not shape:
        ways += [f"jnp.array(1.0{given})", f"jnp.asarray(0, {dtype})"]
    if t.dtype == "float32":
        ways.append(f"jnp.asarray(np.ones({shape}))")
    return s.pick(*ways)


def sample(s, t):
    form = {
        "float32": s.pick("normal({}, {})", "uniform({}, shape={})"),
        "int32": "randint({}, {}, 0, 2)",
        "bool": "bernoulli({}, 0.5, {})",
    }.get(t.dtype)
    return form and "jax.random." + form.format(s.key(), t.shape)


def _broadcastable(s, t):
    """Something that broadcasts to `t`, and leaves its dtype as it is."""
    if t.dtype != "bool" and s.chance(0.2):
        return s.pick("2", "0.5") if t.dtype in FLOATS else "2"
    shape = t.shape[s.pick(0, 0, s.below(len(t.shape) + 1)) :]
    dtype = s.pick("int32", "bool") if t.dtype in FLOATS and s.chance(0.1) else t.dtype
    return s.value(Array(tuple(1 if s.chance(0.15) else size for size in shape), dtype))


def unary(s, t):
    forms = ["(~{})", "jnp.logical_not({})"] if t.dtype == "bool" else ["(-{})", "jnp.abs({})", "({} ** 2)"]
    if t.dtype in FLOATS:
        forms += ["jnp.tanh({})", "jnp.exp({})", "jax.nn.relu({})", "jnp.clip({}, 0, 1)", "jnp.sqrt({})"]
        forms += ["lax.stop_gradient({})", *["jax.nn.softmax({}, axis=-1)"] * bool(t.shape)]
    if t.shape and t.dtype != "bool":
        forms += [f"jnp.{s.pick('cumsum', 'sort', 'flip')}({{}}, axis={s.axis(t)})"]
    return s.pick(*forms, "jnp.zeros_like({})").format(s.value(t))


def binary(s, t):
    forms = ["({} + {})", "({} * {})", "({} - {})", "jnp.maximum({}, {})", "jnp.add({}, {})"]
    if t.dtype == "bool":
        forms = ["({} & {})", "({} | {})", "jnp.logical_and({}, {})"]
        if s.chance(0.7):
            t, forms = t.typed(s.pick("float32", "int32")), ["({} > {})", "({} == {})", "({} <= {})"]
    else:
        forms += ["({} / {})"] if t.dtype in FLOATS else ["({} // {})", "({} % {})", "({} ^ {})"]
    return s.pick(*forms).format(*s.shuffled(s.value(t), _broadcastable(s, t)))


def choice(s, t):
    mask = s.value(Array(s.pick(t.shape, ()), "bool"))
    if s.chance(0.25):
        return f"lax.select({mask}, {s.value(t)}, {s.value(t)})"
    return f"jnp.where({mask}, {s.value(t)}, {_broadcastable(s, t)})"


def conversion(s, t):
    known = [a for a in s.arrays() if a.shape == t.shape and a != t] or [t.typed(s.any_dtype())]
    return f"{s.value(s.pick(*known))}.astype({s.dtype(t.dtype)})"


def _wider(s, t):
    """A type with one more axis, if possible that of a variable, and the axis."""
    known = [(a, axis) for a in s.arrays() for axis in range(len(a.shape)) if a.without_axis(axis) == t]
    axis = s.below(len(t.shape) + 1)
    return s.pick(*known, (t.with_axis(axis, s.size()), axis))


def reduction(s, t):
    names = {"bool": ["any", "all"], "int32": ["sum", "argmax", "min"], "uint8": ["max"]}
    name = s.pick(*names.get(t.dtype, ["sum", "mean", "max", "std"]))
    if not t.shape and s.chance(0.7):
        source, options = s.any_array().typed(t.dtype), []
    elif 1 in t.shape:
        axis = t.shape.index(1)
        source, options = t.resized(axis, s.size()), [f"axis={axis}", "keepdims=True"]
    else:
        source, axis = _wider(s, t)
        options = [f"axis={s.pick(axis, axis - len(source.shape))}"]
    operand = s.value(source)
    return s.pick(f"{operand}.{name}({', '.join(options)})", f"jnp.{name}({', '.join([operand, *options])})")


def product(s, t):
    if t.dtype == "bool":
        return None
    inner = s.size()
    if len(t.shape) == 2 and s.chance(0.15):
        return f"jnp.outer({s.value(t.shaped(t.shape[0]))}, {s.value(t.shaped(t.shape[1]))})"
    cut = s.pick(len(t.shape), max(len(t.shape) - 1, 0))
    left, right = s.value(t.shaped(*t.shape[:cut], inner)), s.value(t.shaped(inner, *t.shape[cut:]))
    letters = "abcdefgh"[: len(t.shape)]
    return s.pick(
        *[f"({left} @ {right})"] * 2,
        f"jnp.{s.pick('dot', 'matmul')}({left}, {right})",
        f"jnp.tensordot({left}, {right}, axes=1)",
        f"jnp.einsum('{letters[:cut]}k,k{letters[cut:]}->{letters}', {left}, {right})",
    )


def reshaping(s, t):
    count = math.prod(t.shape)
    known = [a for a in s.arrays() if math.prod(a.shape) == count and a.dtype == t.dtype]
    source = s.value(s.pick(*known, t.shaped(count), t.shaped(*t.shape[::-1]), t.with_axis(0, 1)))
    shape = t.resized(s.below(len(t.shape)), -1).shape if t.shape and s.chance(0.4) else t.shape
    ways = [f"{source}.reshape({shape})", f"jnp.reshape({source}, {shape})"]
    ways += [f"{source}.reshape{shape}"] * bool(shape) + [f"{source}.ravel()"] * (len(shape) == 1)
    return s.pick(*ways)


def rearranging(s, t):
    if len(t.shape) > 1 and s.chance(0.6):
        if s.chance(0.5):
            return f"{s.value(t.shaped(*t.shape[::-1]))}.T"
        order = tuple(s.shuffled(*range(len(t.shape))))
        source = t.shaped(*[t.shape[order.index(axis)] for axis in range(len(order))])
        return f"jnp.transpose({s.value(source)}, {order})"
    if 1 in t.shape:
        axis = t.shape.index(1)
        source = s.value(t.without_axis(axis))
        return s.pick(f"jnp.expand_dims({source}, {axis})", f"{source}[{':, ' * axis}None]")
    if s.chance(0.5):
        return f"jnp.broadcast_to({s.value(t.shaped(*t.shape[1:]))}, {t.shape})"
    axis = s.below(len(t.shape) + 1)
    return f"jnp.squeeze({s.value(t.with_axis(axis, 1))}, axis={axis})"


def joining(s, t):
    if not t.shape:
        return None
    axis = s.below(len(t.shape))
    size = t.shape[axis]
    if size <= 3 and s.chance(0.6):
        return f"jnp.stack([{', '.join(s.value(t.without_axis(axis)) for _ in range(size))}], axis={axis})"
    if size == 1 or s.chance(0.15):
        return f"jnp.split({s.value(t.resized(axis, 2 * size))}, 2, axis={axis})[0]"
    if size % 2 == 0 and s.chance(0.2):
        return f"jnp.repeat({s.value(t.resized(axis, size // 2))}, 2, axis={axis})"
    cut = 1 + s.below(size - 1)
    first, second = s.value(t.resized(axis, cut)), s.value(t.resized(axis, size - cut))
    return f"jnp.concatenate([{first}, {second}], axis={axis})"


def _subscript(s, t):
    """A type, and an index that takes a `t` out of it."""
    if not t.shape or s.chance(0.5):
        source, axis = _wider(s, t)
        index = s.value(Array((), "int32")) if s.chance(0.3) else s.pick("0", "-1")
        return source, ("..., " if axis == len(t.shape) and s.chance(0.3) else ":, " * axis) + index
    axis = s.below(len(t.shape))
    size = t.shape[axis]
    if s.chance(0.3):
        return t.resized(axis, s.size()), ":, " * axis + s.value(Array((size,), "int32"))
    whole, index = s.pick((size + 1, "1:"), (size + 1, ":-1"), (size + 2, f":{size}"), (2 * size, "::2"))
    return t.resized(axis, whole), ":, " * axis + index


def indexing(s, t):
    source, index = _subscript(s, t)
    return f"{s.value(source)}[{index}]"


def update(s, t):
    if not t.shape or t.dtype == "bool":
        return None
    axis = s.below(len(t.shape))
    part, index = s.pick(
        (t.without_axis(axis), "0"),
        (t.resized(axis, min(2, t.shape[axis])), ":2"),
        (t.resized(axis, 2), "jnp.array([0, 1])"),
    )
    method = s.pick("set", "set", "add", "max")
    return f"{s.value(t)}.at[{':, ' * axis}{index}].{method}({_broadcastable(s, part)})"


def sized_by_another(s, t):
    if not t.shape:
        return None
    other = s.value(t.typed(s.any_dtype()))
    shape = s.pick(
        f"{other}.shape", f"({other}.shape[0],) + {t.shape[1:]}", f"(len({other}), *{t.shape[1:]})"
    )
    return f"jnp.ones({shape}, {s.dtype(t.dtype)})"


OPERATIONS = (
    *(binary, binary, binary, reduction, reduction, product, product, indexing, indexing),
    *(unary, unary, choice, conversion, reshaping, rearranging, joining, update, sample, sized_by_another),
)
