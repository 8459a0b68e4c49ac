"""Makes one random edit to a program. The edits know syntax only, so the program may still run."""

import ast
import copy
import re

# Names that are mistaken for one another.
ALIKE = (
    ("float32", "int32", "bool_", "float16", "bfloat16", "uint8"),
    ("stack", "concatenate"),
    ("sum", "mean", "argmax", "cumsum", "any"),
    ("dot", "matmul", "outer", "maximum", "add"),
    ("grad", "value_and_grad", "vmap", "jit"),
    ("where", "select"),
    ("expand_dims", "squeeze"),
    ("first", "second"),
    ("value", "count", "extra"),
)
_VARIABLE = re.compile(r"(v|a|key)\d+")


def _is_variable(node):
    return isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load) and _VARIABLE.fullmatch(node.id)


def _expression(text):
    return ast.parse(text, mode="eval").body


def other_number(node, random, names):
    if isinstance(node, ast.Constant) and type(node.value) is int:
        return _expression(str(node.value + random.choice([-1, 1, 1, 2])))


def other_constant(node, random, names):
    if isinstance(node, ast.Constant) and not isinstance(node.value, str):
        return ast.Constant(random.choice([0, 1.0, True, None]))


def other_variable(node, random, names):
    if _is_variable(node) and (others := [name for name in names if name != node.id]):
        return ast.Name(random.choice(others[-6:]))


def other_name(node, random, names):
    for group in ALIKE if isinstance(node, ast.Attribute) else ():
        if node.attr in group:
            name = random.choice(group)
            owner = {"select": "lax", "where": "jnp"}.get(name)
            return ast.Attribute(ast.Name(owner) if owner else node.value, name)


def other_operator(node, random, names):
    if isinstance(node, ast.BinOp):
        operator = random.choice([ast.Add, ast.Sub, ast.Mult, ast.Div, ast.MatMult, ast.BitAnd])
        return ast.BinOp(node.left, operator(), node.right)


def other_container(node, random, names):
    if isinstance(node, ast.Tuple | ast.List) and isinstance(node.ctx, ast.Load):
        return (ast.List if isinstance(node, ast.Tuple) else ast.Tuple)(node.elts)
    if isinstance(node, ast.Dict):
        return random.choice(
            [ast.Tuple(node.values), ast.Dict([*node.keys[:-1], ast.Constant("x")], node.values)]
        )


def other_items(node, random, names):
    """Drops, repeats or exchanges items, arguments or parameters."""
    field = {ast.Tuple: "elts", ast.List: "elts", ast.Call: "args", ast.arguments: "args"}.get(type(node))
    if not field or not (items := list(getattr(node, field))):
        return None
    position, edit = random.randrange(len(items)), random.choice(["drop", "repeat", "exchange", "exchange"])
    if edit == "exchange":
        items[position - 1], items[position] = items[position], items[position - 1]
    elif edit == "drop":
        del items[position]
    else:
        items.append(ast.arg("extra") if isinstance(node, ast.arguments) else items[position])
    node = copy.copy(node)
    setattr(node, field, items)
    return node


def lost_keyword(node, random, names):
    if isinstance(node, ast.Call) and node.keywords:
        return ast.Call(node.func, node.args, random.sample(node.keywords, len(node.keywords) - 1))


def lost_step(node, random, names):
    if isinstance(node, ast.Subscript) or (isinstance(node, ast.Attribute) and node.attr == "T"):
        return node.value
    if isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute):
        if ast.unparse(node.func.value) not in ("jnp", "jax", "lax", "np", "jax.nn", "jax.random"):
            return node.func.value
        return node.args[0] if node.args else None


def extra_step(node, random, names):
    if _is_variable(node):
        steps = [".T", "[0]", "[None]", "[1:]", ".sum()", ".astype(int)", " * 0.5", " > 0", ".ravel()", ","]
        return _expression(node.id + random.choice(steps))


EDITS = (
    *(other_number, other_number, other_variable, other_variable, other_items, other_items, extra_step),
    *(other_constant, other_name, other_operator, other_container, lost_keyword, lost_step),
)


def _places(node, names):
    """Each node under `node`, with its holder and the variables in sight. Adds to `names` what is bound."""
    if isinstance(node, ast.FunctionDef | ast.Lambda):
        names = [*names, *[argument.arg for argument in node.args.args]]
    for field, held in ast.iter_fields(node):
        for position, child in enumerate(held) if isinstance(held, list) else [(None, held)]:
            if isinstance(child, ast.AST):
                yield child, (node, field, position), tuple(names)
                yield from _places(child, names)
    if isinstance(node, ast.Assign):
        bound = [part.id for part in ast.walk(node.targets[0]) if isinstance(part, ast.Name)]
        names += filter(_VARIABLE.fullmatch, bound)


def with_slip(tree, random):
    places = list(_places(tree, []))
    while True:
        edit = random.choice(EDITS)
        for node, (holder, field, position), names in random.sample(places, len(places)):
            if (edited := edit(node, random, names)) and ast.dump(edited) != ast.dump(node):
                if position is None:
                    setattr(holder, field, edited)
                else:
                    getattr(holder, field)[position] = edited
                return ast.unparse(tree)
