"""Rewrites of a module's syntax tree. Nodes keep their first line number, so findings can be compared."""

import ast
import builtins
import itertools

import numpy as np

# What wraps a function and leaves its parameters as they are.
COMPILERS = {"jax.jit", "jit", "eqx.filter_jit", "nnx.jit"}
# Members that a program may define too, but that are also those of arrays and containers, or JAX's hooks.
PYTHON_MEMBERS = {
    *(name for kind in (np.ndarray, list, dict, set, str) for name in dir(kind)),
    *("at", "tree_flatten", "tree_unflatten", "tree_flatten_with_keys"),
}
FRAMEWORKS = {"flax", "haiku", "equinox", "optax"}
FRAMEWORK_MEMBERS = {
    *("setup", "init", "apply", "param", "variable", "rngs", "mutable", "method"),
    *("step", "params", "apply_fn", "tx", "opt_state", "apply_gradients"),
}
# Library functions that pass their keywords on to the program's own functions and classes.
FORWARDING = {"replace", "_replace", "create", "init", "apply"}
# Where a string holds the name of a parameter or an attribute.
NAMING_KEYWORDS = {"static_argnames", "donate_argnames", "data_fields", "meta_fields", "drop_fields"}
NAMING_FUNCTIONS = ("getattr", "setattr", "hasattr", "__setattr__", "register_dataclass")


def _identifiers(tree):
    """Each (node, field) that holds the name of a variable."""
    for node in ast.walk(tree):
        match node:
            case ast.Name():
                yield node, "id"
            case ast.arg():
                yield node, "arg"
            case ast.FunctionDef() | ast.ClassDef() | ast.ExceptHandler() | ast.MatchAs():
                yield node, "name"


def _is_special(name):
    return name == "_" or (name.startswith("__") and name.endswith("__"))


def _members_of(cls):
    for node in cls.body:
        if isinstance(node, ast.FunctionDef | ast.ClassDef):
            yield node.name
        for target in getattr(node, "targets", [getattr(node, "target", None)]):
            if isinstance(target, ast.Name):
                yield target.id


def _root(node):
    """The `a` of `a.b.c`."""
    while isinstance(node, ast.Attribute):
        node = node.value
    return getattr(node, "id", None)


class Renaming:
    """Renames, in all of a program's files, each variable, parameter, function, class, method and attribute.

    It keeps what Python or a library fixes, and a name's leading underscore and capital.
    """

    def __init__(self, trees):
        self.nodes = nodes = [node for tree in trees.values() for node in ast.walk(tree)]
        own_modules = {name.removesuffix(".py") for name in trees}
        self.own_aliases, self.imported, packages = [], set(), set()
        for node in nodes:
            for alias in node.names if isinstance(node, ast.Import | ast.ImportFrom) else ():
                package = (getattr(node, "module", None) or alias.name).partition(".")[0]
                packages.add(package)
                if package not in own_modules:
                    self.imported.add(alias.asname or alias.name.partition(".")[0])
                elif isinstance(node, ast.ImportFrom) or alias.asname:
                    self.own_aliases.append(alias)
        self.modules = own_modules | {alias.asname for alias in self.own_aliases if alias.name in own_modules}
        self.fixed_members = PYTHON_MEMBERS | (FRAMEWORK_MEMBERS if packages & FRAMEWORKS else set())
        self.members = {
            name for node in nodes if isinstance(node, ast.ClassDef) for name in _members_of(node)
        }
        self.members |= {
            node.attr
            for node in nodes
            if isinstance(node, ast.Attribute)
            and isinstance(node.ctx, ast.Store)
            and not self._is_foreign(node)
        }
        self.kept = self.imported | self.modules | set(dir(builtins)) | (self.members & self.fixed_members)
        bound = [
            getattr(node, field)
            for tree in trees.values()
            for node, field in _identifiers(tree)
            if not _is_read(node)
        ]
        every = dict.fromkeys([*filter(None, bound), *sorted(self.members)])
        self.names = [name for name in every if name not in self.kept and not _is_special(name)]
        self.trees = trees

    def apply(self, supply, keep=lambda name: False):
        """Take the new names from the endless iterator `supply`."""
        taken, new = self.kept | set(filter(keep, self.names)), {}
        for name in self.names:
            while name not in new and not keep(name):
                stem = name.lstrip("_")
                choice = next(supply)
                choice = "_" * (stem != name) + (choice.capitalize() if stem[:1].isupper() else choice)
                if choice not in taken and not (name in self.members and choice in self.fixed_members):
                    taken.add(choice)
                    new[name] = choice
        places = [place for tree in self.trees.values() for place in _identifiers(tree)]
        places += [(alias, field) for alias in self.own_aliases for field in ("name", "asname")]
        places += [place for node in self.nodes for place in self._references(node)]
        for node, field in dict.fromkeys(places):
            setattr(node, field, new.get(getattr(node, field), getattr(node, field)))
        for node in self.nodes:
            if isinstance(node, ast.Global | ast.Nonlocal):
                node.names = [new.get(name, name) for name in node.names]

    def _is_foreign(self, node):
        return _root(node) in self.imported or (isinstance(node, ast.Name) and hasattr(builtins, node.id))

    def _references(self, node):
        """The attributes, keywords and strings in `node` that stand for one of the program's own names."""
        quoting = [getattr(node, "annotation", None), getattr(node, "returns", None)]
        if isinstance(node, ast.Attribute) and not self._is_foreign(node):
            if node.attr in self.members or _root(node) in self.modules:
                yield node, "attr"
        elif isinstance(node, ast.Call):
            yield from ((keyword, "arg") for keyword in node.keywords if self._is_own(keyword.arg, node))
            quoting += [keyword.value for keyword in node.keywords if keyword.arg in NAMING_KEYWORDS]
            if ast.unparse(node.func).endswith(NAMING_FUNCTIONS):
                quoting += node.args[1:]
        named = {whole.id for whole in quoting if isinstance(whole, ast.Name)}
        assignments = (other for other in self.nodes if isinstance(other, ast.Assign)) if named else ()
        if isinstance(node, ast.Call):
            quoting += [other.value for other in assignments if _root(other.targets[0]) in named]
        for part in (part for whole in filter(None, quoting) for part in ast.walk(whole)):
            if isinstance(part, ast.Constant) and isinstance(part.value, str):
                yield part, "value"

    def _is_own(self, keyword, call):
        callee = call.func
        if ast.unparse(callee).endswith("partial"):
            callee = call.args[0]
        if getattr(callee, "attr", getattr(callee, "id", None)) in FORWARDING:
            return keyword not in self.fixed_members
        if isinstance(callee, ast.Attribute):
            is_own = callee.attr in self.members or _root(callee) in self.modules
            return is_own and not self._is_foreign(callee)
        return not self._is_foreign(callee)


def numbered(names, start=0):
    """`names` from a starting point on, and then again and again with a number."""
    for count in itertools.count():
        for index in range(len(names)):
            yield f"{names[(start + index) % len(names)]}{count or ''}"


def add_prose(tree, prose):
    """The module's text, with `prose` in a comment on each line and in a docstring of each definition."""
    for node in ast.walk(tree):
        if isinstance(node, ast.Module | ast.FunctionDef | ast.ClassDef):
            node.body[: ast.get_docstring(node) is not None] = [ast.Expr(ast.Constant(prose))]
    return "".join(f"{line}  # {prose}\n" for line in ast.unparse(tree).splitlines())


class _Respell(ast.NodeTransformer):
    """Replaces the imports of JAX and NumPy, and each dotted name that goes through them."""

    def __init__(self, tree, spell):
        self.spell, self.imports, self.targets = spell, {}, {}
        for node in tree.body:
            for alias in node.names if isinstance(node, ast.Import | ast.ImportFrom) else ():
                dotted = f"{node.module}.{alias.name}" if isinstance(node, ast.ImportFrom) else alias.name
                if dotted.partition(".")[0] in ("jax", "numpy"):
                    name = alias.asname or alias.name.partition(".")[0]
                    self.targets[name] = dotted if alias.asname or "." not in alias.name else name

    def visit_Attribute(self, node):
        root, *rest = ast.unparse(node).split(".")
        if root not in self.targets or not all(part.isidentifier() for part in rest):
            return self.generic_visit(node)
        statement, text = self.spell(".".join([self.targets[root], *rest]))
        self.imports[statement] = None
        return ast.copy_location(ast.parse(text, mode="eval").body, node)

    visit_Name = visit_Attribute


def _respell(tree, spell):
    respell = _Respell(tree, spell)
    respell.visit(tree)
    # Beside the first import of JAX, since some settings count only before it.
    place = next((n for n, node in enumerate(tree.body) if _imports_arrays(node)), 0)
    tree.body[place:place] = ast.parse("\n".join(respell.imports)).body


def _imports_arrays(node):
    is_import = isinstance(node, ast.Import | ast.ImportFrom)
    return is_import and ast.unparse(node).split()[1].partition(".")[0] in ("jax", "numpy")


def alias_packages(tree):
    """`jnp.sum` becomes `the_jax.numpy.sum`."""

    def spell(dotted):
        package = dotted.partition(".")[0]
        return f"import {package} as the_{package}", f"the_{dotted}"

    _respell(tree, spell)


def import_members(tree):
    """`jnp.sum` becomes `m0`, imported from `jax.numpy`."""
    aliases = {}

    def spell(dotted):
        package, *rest = dotted.split(".")
        depth = 2 if len(rest) > 1 and rest[0] in ("numpy", "random", "lax", "nn", "tree", "sharding") else 1
        if not rest:
            return f"import {package}", package
        *module, member = [package, *rest[:depth]]
        name = aliases.setdefault((*module, member), f"m{len(aliases)}")
        return f"from {'.'.join(module)} import {member} as {name}", ".".join([name, *rest[depth:]])

    _respell(tree, spell)


def _free_names(node):
    local = {getattr(part, field) for part, field in _identifiers(node) if not _is_read(part)}
    shared = {name for part in ast.walk(node) if isinstance(part, ast.Global) for name in part.names}
    return {part.id for part in ast.walk(node) if _is_read(part)} - local | shared


def _is_read(node):
    return isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load)


def move_definitions(tree, module):
    """Move the definitions that need only imports and each other to a new module, and give its tree."""
    imports = [node for node in tree.body if isinstance(node, ast.Import | ast.ImportFrom)]
    known = {alias.asname or alias.name.partition(".")[0] for node in imports for alias in node.names}
    known |= set(dir(builtins))
    moved = []
    for node in tree.body:
        if isinstance(node, ast.FunctionDef | ast.ClassDef) and _free_names(node) <= known:
            if node.name != "main":
                moved.append(node)
                known.add(node.name)
    # The last stays, so that calls cross from one module to the other.
    moved = moved[:-1] or moved
    for node in moved:
        tree.body[tree.body.index(node)] = ast.parse(f"from {module} import {node.name}").body[0]
    return ast.Module([*imports, *moved], []) if moved else None


class RemoveCompilation(ast.NodeTransformer):
    """Takes away `jit`, as a decorator and as a call."""

    def visit_FunctionDef(self, node):
        node.decorator_list = [each for each in node.decorator_list if not self.compiles(each)]
        return self.generic_visit(node)

    def visit_Call(self, node):
        self.generic_visit(node)
        return node.args[0] if node.args and ast.unparse(node.func) in COMPILERS else node

    def compiles(self, decorator):
        parts = [decorator.func, *decorator.args[:1]] if isinstance(decorator, ast.Call) else [decorator]
        return any(ast.unparse(part) in COMPILERS for part in parts)
