"""What a value is on every run, whoever calls the code, as far as one file's syntax proves it.

A finding says that one path fails. A safe fix needs more: that no path through the line works.
"""

from __future__ import annotations

import ast
from collections.abc import Callable

from jaxlint.fixes import operations
from jaxlint.fixes.imports import builtin_name, imported_name, is_within
from jaxlint.fixes.obstacles import Obstacles
from jaxlint.fixes.operations import function_of, method_of, number
from jaxlint.fixes.syntax import Function, Syntax
from jaxlint.fixes.transforms import is_always_traced

_Claim = Callable[[ast.expr], bool]
# A claim about all of these bindings of a variable.
_Fact = tuple[_Claim, frozenset[ast.AST]]
_ORDERINGS = ast.Lt | ast.LtE | ast.Gt | ast.GtE
# Lists and dicts have none of these, so a traced operand is an array and not a container of arrays.
_ARRAY_OPERATORS = ast.Sub | ast.Div | ast.FloorDiv | ast.Pow | ast.MatMult


class Evidence:
    """`is_partial` says that the program holds code that `syntax` lacks."""

    def __init__(self, syntax: Syntax, is_partial: bool = False) -> None:
        self.syntax = syntax
        self._is_partial = is_partial
        self._obstacles = Obstacles(syntax)
        self._proven: set[_Fact] = set()
        self._refuted: set[_Fact] = set()
        self._assumed: set[_Fact] = set()

    def error_is_fatal(self, node: ast.AST) -> bool:
        """Whether the other answers can be trusted at `node`, and an error there would end the program."""
        return not self._is_partial and not self._obstacles.stand_at(node)

    def is_array(self, node: ast.expr) -> bool:
        """Whether `node` is always a JAX array or a tracer."""
        return self._prove(self._array, node)

    def is_traced(self, node: ast.expr) -> bool:
        """Whether `node` is always a tracer, or a container of tracers."""
        return self._prove(self._traced, node)

    def is_floating(self, node: ast.expr) -> bool:
        """Whether `node`, if it is an array, is never one of integers or booleans."""
        return self._prove(self._floating, node)

    def _prove(self, claim: _Claim, node: ast.expr) -> bool:
        """A variable is assumed to meet a claim while its bindings are tested, as `x = x + 1` needs.

        If an assumption fails, what rested on it is void, so the proof starts again.
        """
        while True:
            self._assumed, refuted = set(), len(self._refuted)
            try:
                if not claim(node):
                    return False
            except RecursionError:
                return False
            if len(self._refuted) == refuted:
                self._proven |= self._assumed
                return True

    def _variable(self, claim: _Claim, name: ast.Name) -> bool:
        """Whether every binding that the name can have here gives a value that meets the claim."""
        if isinstance(self.syntax.owner(name.id, name), ast.ClassDef):  # A class body also sees globals.
            return False
        bindings = self._reaching(name)
        fact = claim, frozenset(bindings)
        if not bindings or fact in self._refuted:
            return False
        if fact not in self._proven and fact not in self._assumed:
            self._assumed.add(fact)
            if not all(self._binding(claim, binding) for binding in bindings):
                self._refuted.add(fact)
                return False
        return True

    def _reaching(self, name: ast.Name) -> list[ast.AST]:
        """In a function, later assignments are left out. A notebook's cells can run in any order."""
        syntax = self.syntax
        bindings, scope = syntax.bindings(name.id, name), syntax.scope(name)
        is_local = isinstance(scope, Function) and syntax.owner(name.id, name) is scope
        if not is_local:
            return bindings
        loop = syntax.outermost_loop(name)
        horizon = syntax.end(loop) if loop else syntax.start(syntax.statement(name))
        return [
            binding
            for binding, statement in zip(bindings, map(syntax.parent, bindings), strict=True)
            if not (isinstance(statement, ast.Assign | ast.AugAssign) and syntax.end(statement) > horizon)
        ]

    def _binding(self, claim: _Claim, binding: ast.AST) -> bool:
        if value := self.syntax.assigned(binding):
            return claim(value)
        if isinstance(binding, ast.arg):
            return claim == self._traced and is_always_traced(self.syntax, binding)
        parent = self.syntax.parent(binding)
        if isinstance(parent, ast.AugAssign):
            return claim(ast.BinOp(parent.target, parent.op, parent.value))
        match parent and self.syntax.parent(parent):
            case ast.Assign([ast.Tuple() as targets], whole) if targets is parent:
                return claim == self._traced and self._has_traced_items(whole)
        return False

    def _array(self, node: ast.expr) -> bool:
        match node:
            case ast.Name():
                return self._variable(self._array, node)
            case ast.BinOp(left, operator, right):
                # An unknown operand, such as a pandas series, could decide the type of the result.
                sides = [side for side in (left, right) if number(side) is None]
                rules_out_lists = isinstance(operator, _ARRAY_OPERATORS) or any(
                    isinstance(number(side), float) or self._array(side) for side in (left, right)
                )
                return (
                    bool(sides)
                    and rules_out_lists
                    and all(self._array(side) or self._traced(side) for side in sides)
                )
            case ast.UnaryOp(ast.USub(), operand):
                return self._array(operand) or self._traced(operand)
            case ast.Subscript(array):
                return self._array(array)
            case ast.Attribute(array, name) if name in operations.VIEW_ATTRIBUTES:
                return self._array(array) or self._traced(array)
        if called := method_of(self.syntax, node):
            array, method = called
            return self._array(array) or (method != "copy" and self._traced(array))
        return function_of(self.syntax, node) is not None

    def _traced(self, node: ast.expr) -> bool:
        match node:
            case ast.Name():
                return self._variable(self._traced, node)
            case ast.BinOp(left, operator, right):
                # `"%s" % x` is text.
                return self._traced(left) or (not isinstance(operator, ast.Mod) and self._traced(right))
            case ast.UnaryOp(ast.USub() | ast.Invert(), operand):
                return self._traced(operand)
            case ast.Compare(left, [comparison], [right]) if isinstance(comparison, _ORDERINGS):
                return self._traced(left) or self._traced(right)
            case ast.Subscript(whole):
                return self._has_traced_items(whole)
            case ast.Attribute(array, name) if name in operations.VIEW_ATTRIBUTES:
                return self._traced(array)
            case ast.Call(_, arguments):
                if called := method_of(self.syntax, node):
                    return self._traced(called[0])
                function = function_of(self.syntax, node)
                if function in operations.COMPUTING_FUNCTIONS or function in operations.VIEW_FUNCTIONS:
                    return any(map(self._traced, arguments))
        return False

    def _has_traced_items(self, whole: ast.expr) -> bool:
        """A list or dict of tracers can be given a plain item later, unless it is only looked at."""
        if not self._traced(whole):
            return False
        return self._array(whole) or (
            isinstance(whole, ast.Name)
            and all(isinstance(binding, ast.arg) for binding in self.syntax.bindings(whole.id, whole))
            and all(map(self._only_looks, self.syntax.reads(whole.id, whole)))
        )

    def _only_looks(self, read: ast.Name) -> bool:
        match parent := self.syntax.parent(read):
            case ast.Subscript(ctx=context):
                return isinstance(context, ast.Load)
            case ast.Attribute(attr=name):
                is_method = method_of(self.syntax, self.syntax.parent(parent)) is not None
                return is_method or name in ("shape", "dtype", "ndim", "size", "at", "T")
            case ast.Call(function):
                is_math = is_within(imported_name(self.syntax, function), "jax.numpy", "numpy", "math")
                return is_math or builtin_name(self.syntax, function) in ("len", "print")
            case ast.Assign(targets):
                return all(isinstance(target, ast.Tuple) for target in targets)
        return isinstance(parent, ast.BinOp | ast.UnaryOp | ast.Compare | ast.FormattedValue | ast.Return)

    def _floating(self, node: ast.expr) -> bool:
        match node:
            case ast.Name():
                return self._variable(self._floating, node)
            case ast.BinOp(left, operator, right):
                return isinstance(operator, ast.Div) or self._floating(left) or self._floating(right)
            case ast.UnaryOp(ast.USub(), inner) | ast.Subscript(inner) | ast.Attribute(inner, "T"):
                return self._floating(inner)
            case ast.List(items):
                return any(map(self._floating, items))
            case ast.Call(_, arguments, keywords):
                if keywords or any(isinstance(argument, ast.Starred) for argument in arguments):
                    return False
                return self._call_is_floating(node)
        return isinstance(number(node), float)

    def _call_is_floating(self, call: ast.Call) -> bool:
        if called := method_of(self.syntax, call):
            array, method = called
            keeps_dtype = method in ("at", *operations.COPYING_METHODS, *operations.VIEW_METHODS)
            return keeps_dtype and self._floating(array)
        function = function_of(self.syntax, call)
        if function in operations.FLOAT_MAKERS:
            return len(call.args) <= operations.FLOAT_MAKERS[function]
        if function in operations.COPYING_MAKERS:
            return len(call.args) == 1 and self._floating(call.args[0])
        if function == "jax.numpy.where":
            return any(map(self._floating, call.args[1:]))
        return function in operations.FLOAT_FUNCTIONS
