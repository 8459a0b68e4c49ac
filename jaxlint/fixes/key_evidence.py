"""What a file's syntax shows of a variable: that it is a PRNG key, many keys, or a key that is folded."""

from __future__ import annotations

import ast
from functools import cached_property

from jaxlint.fixes.imports import builtin_name, imported_name, is_within
from jaxlint.fixes.syntax import Syntax

_FOLD_IN = "jax.random.fold_in"
_SPLIT = "jax.random.split"
_SEEDING = ("jax.random.key", "jax.random.PRNGKey")
# The parameters through which JAX, Equinox, Haiku, NumPyro, Distrax and Flax take a key.
_KEY_PARAMETERS = ("key", "rng", "rng_key", "seed", "rngs")
_MAPS = (
    *("jax.vmap", "jax.pmap", "jax.shard_map", "jax.experimental.shard_map.shard_map", "jax.lax.map"),
    *("equinox.filter_vmap", "equinox.filter_pmap", "flax.nnx.vmap", "flax.nnx.pmap", "haiku.vmap"),
)


class KeyEvidence:
    def __init__(self, syntax: Syntax) -> None:
        self._syntax = syntax

    def is_key(self, use: ast.Name, seen: frozenset[ast.AST] = frozenset()) -> bool:
        """Whether the variable comes from `jax.random`, or goes to something that takes a key."""
        reads, bindings = self._syntax.reads(use.id, use), self._syntax.bindings(use.id, use)
        return any(map(self._maker, bindings)) or any(self._is_taken_as_key(read, seen) for read in reads)

    def can_be_split(self, use: ast.Name) -> bool:
        """Whether the name can be rebound here to the result of `split`, with no error and no collision."""
        bindings, reads = self._syntax.own_bindings(use.id, use), self._syntax.reads(use.id, use)
        return (
            bool(bindings)
            and not any(self._syntax.assigned(b) and self._maker(b) == _SPLIT for b in bindings)
            and not any(map(self._is_used_as_many, reads))
            and not self._may_be_folded(bindings, reads)
        )

    def _maker(self, binding: ast.AST) -> str | None:
        """The function of `jax.random` that makes the key or keys that `binding` is given."""
        parent = self._syntax.parent(binding)
        if isinstance(parent, ast.Tuple | ast.List):
            parent = self._syntax.parent(parent)
        match parent:
            case ast.Assign([_], ast.Call(function)) | ast.For(iter=ast.Call(function)):
                called = imported_name(self._syntax, function)
                return called if called in (*_SEEDING, _SPLIT, _FOLD_IN) else None
        return None

    def _consumer(self, read: ast.expr) -> str | None:
        """The function of `jax.random` whose key `read` is."""
        call, is_key = self._syntax.parent(read), False
        if isinstance(call, ast.keyword):
            is_key = call.arg == "key"
            call = self._syntax.parent(call)
        if not isinstance(call, ast.Call) or not (is_key or call.args[:1] == [read]):
            return None
        called = imported_name(self._syntax, call.func)
        return called if is_within(called, "jax.random") and called not in _SEEDING else None

    def _is_taken_as_key(self, read: ast.Name, seen: frozenset[ast.AST]) -> bool:
        if self._consumer(read):
            return True
        parent = self._syntax.parent(read)
        if isinstance(parent, ast.Dict):  # As in `rngs={"dropout": key}`.
            parent = self._syntax.parent(parent)
        if isinstance(parent, ast.keyword) and parent.arg in _KEY_PARAMETERS:
            return True
        callee, parameter = self._parameter(read)
        if callee is None or callee in seen:
            return False
        inside = self._syntax.reads(parameter, callee.body[0])
        return any(self._is_taken_as_key(inner, seen | {callee}) for inner in inside)

    def _parameter(self, argument: ast.Name) -> tuple[ast.FunctionDef | None, str]:
        """The function of this file that is given `argument`, and the name that it has there."""
        holder = self._syntax.parent(argument)
        call = self._syntax.parent(holder) if isinstance(holder, ast.keyword) else holder
        if isinstance(call, ast.Call) and isinstance(call.func, ast.Name):
            match self._syntax.bindings(call.func.id, call):
                case [ast.FunctionDef(args=parameters) as callee]:
                    if isinstance(holder, ast.keyword):
                        return callee, holder.arg or ""
                    pairs = zip(call.args, [*parameters.posonlyargs, *parameters.args], strict=False)
                    return callee, next((name.arg for given, name in pairs if given is argument), "")
        return None, ""

    def _is_used_as_many(self, read: ast.Name) -> bool:
        """`split` refuses an array of keys."""
        parent = self._syntax.parent(read)
        match self._syntax.parent(parent) if isinstance(parent, ast.keyword) else parent:
            case ast.Subscript() | ast.Starred() | ast.For() | ast.comprehension():
                return True
            case ast.Call(function):
                return builtin_name(self._syntax, function) in ("len", "zip") or self._maps(function)
        return False

    def _maps(self, function: ast.expr) -> bool:
        makers = [function]
        if isinstance(function, ast.Name):
            for binding in self._syntax.bindings(function.id, function):
                makers += filter(None, [self._syntax.assigned(binding)])
                makers += getattr(binding, "decorator_list", [])
        parts = (node for maker in makers for node in ast.walk(maker) if isinstance(node, ast.expr))
        return any(imported_name(self._syntax, part) in _MAPS for part in parts)

    def _may_be_folded(self, bindings: list[ast.AST], reads: list[ast.Name]) -> bool:
        """`fold_in(key, i)` equals `split(key)[i]`, so a new split must not meet a fold of the same key."""
        consumers = {self._consumer(read) for read in reads}
        is_private = all(map(self._maker, bindings)) and None not in consumers
        return _FOLD_IN in consumers or (not is_private and self._folds_a_shared_key)

    @cached_property
    def _folds_a_shared_key(self) -> bool:
        """Whether the file folds a key that can also go by another name."""
        names = (node for node in self._syntax.nodes() if isinstance(node, ast.Name | ast.Attribute))
        for fold in (node for node in names if imported_name(self._syntax, node) == _FOLD_IN):
            match self._syntax.parent(fold):
                case ast.Call(function, [ast.Name(name) as key, *_]) if function is fold:
                    is_made_here = all(map(self._maker, self._syntax.bindings(name, key)))
                    if is_made_here and all(map(self._consumer, self._syntax.reads(name, key))):
                        continue
            return True
        return False
