"""Shows from syntax alone, without jaxlint, that a function runs on tracers and that a value is one.

A function is traced if `jax.jit` or a `jax.lax` loop or branch is applied to it by name, or if a traced
function calls it by a name that can mean nothing else. There, every `jax.numpy` operation gives a tracer.
"""

import ast
from collections import defaultdict, deque
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

# The positions of the functions that each transform traces.
_TRANSFORMS = {
    "jax.jit": (0,),
    "jax.lax.scan": (0,),
    "jax.lax.map": (0,),
    "jax.lax.cond": (1, 2),
    "jax.lax.while_loop": (0, 1),
    "jax.lax.fori_loop": (2,),
}
_OPERATIONS = (
    "abs all any arange argmax argmin clip concatenate cos cumsum dot einsum exp full isfinite isnan log "
    "logical_and logical_not logical_or matmul max maximum mean min minimum ones ones_like sin sqrt square "
    "stack sum tanh where zeros zeros_like"
)
_GIVES_TRACER = {f"jax.numpy.{name}" for name in _OPERATIONS.split()}
_SCOPES = (ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda, ast.ClassDef)


def own_nodes(scope: ast.AST) -> Iterator[ast.AST]:
    """The nodes of a scope's body; of a nested scope, only its definition."""
    pending = deque(scope.body)
    while pending:
        yield (node := pending.popleft())
        if not isinstance(node, _SCOPES):
            pending.extend(ast.iter_child_nodes(node))


class Module:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.text = path.read_text(encoding="utf-8-sig")
        self.tree = ast.parse(self.text)
        self.imports = {}
        for node in ast.walk(self.tree):
            if isinstance(node, ast.Import):
                for alias in node.names:
                    root = alias.name.partition(".")[0]
                    self.imports[alias.asname or root] = alias.name if alias.asname else root
            elif isinstance(node, ast.ImportFrom):
                origin = "." * node.level + (node.module or "")
                self.imports |= {alias.asname or alias.name: f"{origin}.{alias.name}" for alias in node.names}
        self.scope = Scope(self, self.tree, None)

    def dotted(self, node: ast.AST) -> str:
        """The full name of something imported, or an empty string."""
        if isinstance(node, ast.Attribute):
            return f"{base}.{node.attr}" if (base := self.dotted(node.value)) else ""
        return self.imports.get(node.id, "") if isinstance(node, ast.Name) else ""

    def is_jit(self, decorator: ast.expr) -> bool:
        if isinstance(decorator, ast.Call):
            is_partial = self.dotted(decorator.func) == "functools.partial" and decorator.args
            decorator = decorator.args[0] if is_partial else decorator.func
        return self.dotted(decorator) == "jax.jit"


@dataclass(eq=False)
class Scope:
    """A module, a class or a function."""

    module: Module
    node: ast.AST
    parent: "Scope | None"
    # The file with the transform that reaches this function, and the number of calls on the way.
    traced_from: Path | None = None
    depth: int = 0
    traced_parameters: set[str] = field(default_factory=set)

    @cached_property
    def nodes(self) -> list[ast.AST]:
        return list(own_nodes(self.node))

    @cached_property
    def children(self) -> list["Scope"]:
        return [Scope(self.module, n, self) for n in self.nodes if type(n) in (ast.FunctionDef, ast.ClassDef)]

    @cached_property
    def parameters(self) -> list[str]:
        is_function = isinstance(self.node, ast.FunctionDef)
        return [a.arg for a in self.node.args.posonlyargs + self.node.args.args] if is_function else []

    @cached_property
    def required(self) -> list[str]:
        """The parameters without a default: one left at its default is not traced."""
        return self.parameters[: len(self.parameters) - len(self.node.args.defaults)]

    @cached_property
    def bindings(self) -> dict[str, list[ast.expr | None]]:
        """What each local name is assigned; None where that is no single expression."""
        values = {target: n.value for n in self.nodes if isinstance(n, ast.Assign) for target in n.targets}
        bindings = defaultdict(list)
        for node in self.nodes:
            if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
                bindings[node.id].append(values.get(node))
        return dict(bindings)

    def functions(self) -> Iterator["Scope"]:
        for child in self.children:
            if isinstance(child.node, ast.FunctionDef):
                yield child
            yield from child.functions()

    def child(self, name: str) -> "Scope | None":
        found = [child for child in self.children if child.node.name == name]
        is_function = len(found) == 1 and isinstance(found[0].node, ast.FunctionDef)
        return found[0] if is_function and name not in self.bindings else None

    def is_tracer(self, node: ast.expr | None, seen: frozenset[str] = frozenset()) -> bool:
        match node:
            case ast.Call(func=function):
                return self.module.dotted(function) in _GIVES_TRACER
            case ast.BinOp(left=left, right=right) | ast.Compare(left=left, comparators=[right]):
                tests_identity = isinstance(node, ast.Compare) and type(node.ops[0]) in (ast.Is, ast.IsNot)
                return not tests_identity and (self.is_tracer(left, seen) or self.is_tracer(right, seen))
            case ast.UnaryOp(op=ast.USub() | ast.Invert(), operand=inner) | ast.Subscript(value=inner):
                return self.is_tracer(inner, seen)
            case ast.Name(id=name) if name not in seen:
                values = self.bindings.get(name, [])
                starts_traced = name in self.traced_parameters if name in self.parameters else bool(values)
                return starts_traced and all(self.is_tracer(value, seen | {name}) for value in values)
        return False


class Package:
    """The functions of a release, apart from its tests, with those marked that are certainly traced."""

    def __init__(self, folder: Path) -> None:
        self.modules = {}
        for path in sorted(folder.rglob("*.py")):
            parts = path.relative_to(folder).with_suffix("").parts
            if not any("test" in part for part in parts):
                try:
                    self.modules[".".join(parts)] = Module(path)
                except (SyntaxError, UnicodeError):
                    continue
        self.functions = [f for module in self.modules.values() for f in module.scope.functions()]
        pending = deque(self._transformed())
        for function in pending:
            function.traced_from = function.module.path
        while pending:
            caller = pending.popleft()
            for node in caller.nodes:
                callee = self.resolve(node.func, caller) if isinstance(node, ast.Call) else None
                if callee and not callee.traced_from and not callee.node.decorator_list:
                    callee.traced_from, callee.depth = caller.traced_from, caller.depth + 1
                    pending.append(callee)

    def _transformed(self) -> Iterator[Scope]:
        for function in self.functions:
            decorators = function.node.decorator_list
            if decorators and function.module.is_jit(decorators[-1]):
                if not getattr(decorators[-1], "keywords", None):
                    function.traced_parameters = set(function.required)
                yield function
        for scope in [*self.functions, *(module.scope for module in self.modules.values())]:
            for call in (node for node in scope.nodes if isinstance(node, ast.Call)):
                transform = scope.module.dotted(call.func)
                for position in _TRANSFORMS.get(transform, ()):
                    function = self.resolve(call.args[position], scope) if call.args[position:] else None
                    if function and function.module is scope.module and not function.node.decorator_list:
                        if transform != "jax.jit" or not call.keywords:
                            function.traced_parameters = set(function.required) - {"self"}
                        yield function

    def resolve(self, node: ast.expr, scope: Scope | None) -> Scope | None:
        module, _, name = scope.module.dotted(node).rpartition(".")
        if module:
            return self.modules[module].scope.child(name) if module in self.modules else None
        while scope:
            is_class = isinstance(scope.node, ast.ClassDef)
            match node:
                case ast.Attribute(value=ast.Name(id="self"), attr=name) if is_class:
                    return scope.child(name)
                case ast.Name(id=name) if not is_class:
                    if name in scope.parameters or name in scope.bindings:
                        return None
                    if found := scope.child(name):
                        return found
            scope = scope.parent
        return None
