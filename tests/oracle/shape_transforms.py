"""Ways to write a value of a wanted type with a transform. Each gives None if it cannot."""

from shape_types import Array, Tree, is_float, leading_size, leaves, mapped, stacked, tuple_of

INDEX, FLAG, LOSS = Array((), "int32"), Array((), "bool"), Array()


def _values(s, types):
    return ", ".join(s.value(type_) for type_ in types)


def _some_types(s):
    return [s.any_type() for _ in range(s.pick(1, 1, 2))]


def call(s, t):
    types = _some_types(s)
    wrapper = s.pick("", "", "jax.jit", "jax.jit", "jax.checkpoint")
    if s.chance(0.2):
        bound = s.any_type()
        function = f"partial({s.function([bound, *types], t)}, {s.value(bound)})"
    elif wrapper and s.chance(0.4):
        return f"{s.function(types, t, decorator=wrapper)}({_values(s, types)})"
    else:
        function = s.function(types, t)
    return f"{s.named(f'{wrapper}({function})')}({_values(s, types)})"


def vmap(s, t):
    out_axis = s.below(len(t.shape)) if isinstance(t, Array) and t.shape and s.chance(0.4) else 0
    size = t.shape[out_axis] if out_axis else leading_size(t)
    if size is None:
        return None
    types, axes, given = _some_types(s), [], []
    for position, type_ in enumerate(types):
        axis = s.pick(0, s.below(min(len(leaf.shape) for leaf in leaves(type_)) + 1))
        if position and s.chance(0.5):
            axes.append("None")
            given.append(type_)
        elif isinstance(type_, Tree) and s.chance(0.4):
            axes.append(type_.written(["0"] + ["None"] * (len(type_.children) - 1)))
            given.append(Tree(type_.kind, (stacked(type_.children[0], size), *type_.children[1:])))
        else:
            axes.append(str(axis))
            given.append(stacked(type_, size, axis))
    options = "" if set(axes) == {"0"} and s.chance(0.6) else f", in_axes=({', '.join(axes)},)"
    options += f", out_axes={out_axis}" * bool(out_axis or s.chance(0.15))
    function = s.function(types, mapped(lambda leaf: leaf.without_axis(out_axis), t))
    return f"{s.named(f'jax.vmap({function}{options})')}({_values(s, given)})"


def grad(s, t):
    if not is_float(t):
        return None
    types, position = s.pick(([t], 0), ([t, s.any_type()], 0), ([s.any_type(), t], 1))
    aux, with_value = s.any_type() if s.chance(0.35) else None, s.chance(0.5)
    result = tuple_of(LOSS, aux) if aux else LOSS
    options = f", argnums={position}" * bool(position or s.chance(0.2)) + ", has_aux=True" * bool(aux)
    function = s.function(types, result, reverse=True)
    function = f"jax.{'value_and_grad' if with_value else 'grad'}({function}{options})"
    text = f"{s.named(f'jax.jit({function})' if s.chance(0.2) else function)}({_values(s, types)})"
    if with_value:
        return s.part(text, tuple_of(result, t), 1)
    return s.part(text, tuple_of(t, aux), 0) if aux else text


def jvp(s, t):
    if not is_float(t):
        return None
    other = mapped(lambda leaf: leaf.typed("float32"), s.any_type())
    if s.chance(0.5):
        text = f"jax.jvp({s.function([other], t)}, ({s.value(other)},), ({s.value(other)},))"
        return s.part(text, tuple_of(t, t), s.below(2))
    pullback = f"jax.vjp({s.function([t], other, reverse=True)}, {s.value(t)})"
    if s.lines is None:
        pullback += "[1]"
    else:
        pullback = s.assign(f"_, {(name := s.name('pull'))}", pullback, name)
    return s.part(f"{pullback}({s.value(other)})", tuple_of(t), 0)


def _start(s, t):
    """A carry's first value, which may hold Python's weak scalars."""
    if isinstance(t, Tree) and s.chance(0.6):
        return t.written([_start(s, child) for child in t.children])
    return {LOSS: "0.0", INDEX: "0", FLAG: "False"}[t] if t in (LOSS, INDEX, FLAG) else s.value(t)


def scan(s, t):
    size = leading_size(t)
    if wants_outputs := size is not None and s.chance(0.5):
        carry, output = s.any_type(), mapped(lambda leaf: leaf.without_axis(0), t)
    else:
        carry, output, size = t, s.any_type() if s.chance(0.5) else None, s.size()
    item = s.any_type() if s.chance(0.8) else None
    body = s.function([carry, item], tuple_of(carry, output))
    xs = s.value(stacked(item, size)) if item else "None"
    length = f", length={size}" * (not item or s.chance(0.15))
    text = f"lax.scan({body}, {_start(s, carry)}, {xs}{length})"
    return s.part(text, tuple_of(carry, output and stacked(output, size)), int(wants_outputs))


def loop(s, t):
    # A `while_loop` cannot be differentiated in reverse.
    if s.reverse or s.chance(0.5):
        return f"lax.fori_loop(0, {s.size()}, {s.function([INDEX, t], t)}, {_start(s, t)})"
    return f"lax.while_loop({s.function([t], FLAG)}, {s.function([t], t)}, {_start(s, t)})"


def branch(s, t):
    types = s.pick([], [t], _some_types(s))
    branches = ", ".join(s.function(types, t) for _ in range(2))
    if s.chance(0.65):
        return f"lax.cond({s.value(FLAG)}, {branches}, {_values(s, types)})"
    return f"lax.switch({s.value(INDEX)}, [{branches}], {_values(s, types)})"


def lax_map(s, t):
    if (size := leading_size(t)) is None:
        return None
    item = s.any_type()
    function = s.function([item], mapped(lambda leaf: leaf.without_axis(0), t))
    return f"lax.map({function}, {s.value(stacked(item, size))})"


def tree_map(s, t):
    if isinstance(t, Array):
        return None
    name = s.pick("jax.tree.map", "jax.tree_util.tree_map")
    if s.chance(0.3):
        return f"{name}({s.pick('jnp.zeros_like', 'lambda a: a * a')}, {s.value(t)})"
    forms = ["lambda a, b: a + b", "jnp.maximum", *["lambda p, g: p - 0.1 * g"] * is_float(t)]
    return f"{name}({s.pick(*forms)}, {s.value(t)}, {s.value(t)})"


TRANSFORMS = (
    call,
    call,
    vmap,
    vmap,
    vmap,
    grad,
    grad,
    jvp,
    scan,
    scan,
    loop,
    branch,
    lax_map,
    *[tree_map] * 2,
)
