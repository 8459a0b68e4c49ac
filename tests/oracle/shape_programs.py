"""Writes programs that are right in their shapes, dtypes and pytrees, from the types wanted."""

import ast
import itertools
import random

from shape_operations import OPERATIONS, constructor
from shape_slips import with_slip
from shape_transforms import TRANSFORMS
from shape_types import DTYPES, RECORDS, Array, Tree, parts

HEADER = """\
from functools import partial
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax

""" + "".join(
    f"class {name}(NamedTuple):\n" + "".join(f"    {field}: object\n" for field in fields) + "\n"
    for name, fields in RECORDS.items()
)


class Scope:
    """A function being written. In a lambda, which has no room for statements, `lines` is None."""

    def __init__(self, program, variables=(), lines=None, reverse=False):
        self.program, self.random = program, program.random
        self.variables, self.lines, self.reverse = list(variables), lines, reverse
        self.depth = 0

    def chance(self, probability):
        return self.random.random() < probability

    def pick(self, *options):
        return self.random.choice(options)

    def below(self, limit):
        return self.random.randrange(limit)

    def shuffled(self, *items):
        return self.random.sample(items, len(items))

    def name(self, stem):
        return f"{stem}{next(self.program.numbers)}"

    def size(self):
        return self.pick(1, 2, 2, 3, 3, 3, 4, 4, 5)

    def axis(self, t):
        return self.pick(-1, *range(len(t.shape)))

    def dtype(self, name):
        builtin = {"float32": "float", "int32": "int", "bool": "bool"}.get(name)
        return builtin if builtin and self.chance(0.3) else f"jnp.{'bool_' if name == 'bool' else name}"

    def arrays(self):
        return [type_ for _, type_ in self.variables if isinstance(type_, Array)]

    def any_dtype(self):
        return self.pick(*DTYPES)

    def any_array(self):
        if self.arrays() and self.chance(0.6):
            return self.pick(*self.arrays())
        return Array(tuple(self.size() for _ in range(self.pick(0, 1, 1, 1, 2, 2, 3))), self.any_dtype())

    def any_type(self, tree_chance=0.25):
        if not self.chance(tree_chance):
            return self.any_array()
        kind = self.pick("tuple", "tuple", "list", "dict", "dict", *RECORDS)
        count = len(RECORDS[kind]) if kind in RECORDS else self.pick(1, 2, 2, 2, 3)
        return Tree(kind, tuple(self.any_type(0.1) for _ in range(count)))

    def assign(self, target, text, result):
        self.lines.append(f"{target} = {text}")
        return result

    def named(self, text):
        if self.lines is None or self.chance(0.7):
            return text
        name = self.name("g")
        return self.assign(name, text, name)

    def bind(self, text, t):
        name = self.name("v")
        self.variables += parts(name, t)
        return self.assign(name, text, name)

    def target(self, t):
        """Names to unpack a tree into, and the expression for each of its children."""
        targets, values = [], []
        for child in t.children:
            if isinstance(child, Tree) and child.kind != "dict" and self.chance(0.4):
                target, inner = self.target(child)
                value = child.written(inner)
            else:
                target = value = self.name("v")
                self.variables += parts(value, child) if child else ()
            targets.append(target)
            values.append(value)
        return f"({', '.join(targets)},)", values

    def part(self, text, t, position):
        if self.lines is None or self.chance(0.2):
            return text + t.step(position)
        target, values = self.target(t)
        return self.assign(target, text, values[position])

    def key(self):
        key = f"jax.random.{self.pick('key', 'PRNGKey')}({self.below(5)})"
        if self.lines is None or self.chance(0.3):
            return self.pick(key, f"jax.random.fold_in({key}, 1)", f"jax.random.split({key})[0]")
        names = [self.name("key") for _ in range(self.pick(2, 2, 3))]
        count = f", {len(names)}" * (len(names) > 2 or self.chance(0.3))
        return self.assign(", ".join(names), f"jax.random.split({key}{count})", self.pick(*names))

    def value(self, t, use=0.75):
        """An expression of type `t`. With probability `use`, it is a variable, if one fits."""
        if t is None:
            return "None"
        known = [text for text, type_ in self.variables if type_ == t]
        if known and (self.chance(use) or self.program.operations <= 0):
            return self.pick(*known[-3:])
        self.depth += 1
        text = self._new_value(t)
        self.depth -= 1
        return self.bind(text, t) if self.lines is not None and self.chance(0.6) else text

    def _new_value(self, t):
        program = self.program
        if program.transforms > 0 and self.chance(0.4 if self.depth == 1 else 0.1):
            return self.transformed(t)
        if isinstance(t, Tree):
            return t.written([self.value(child, 0.4) for child in t.children])
        if program.operations > 0 and self.chance(1.0 if self.depth == 1 else 1.2 / self.depth):
            program.operations -= 1
            return self._first(OPERATIONS, t)
        return constructor(self, t)

    def transformed(self, t):
        self.program.transforms -= 1
        return self._first(TRANSFORMS, t)

    def _first(self, ways, t):
        return next(filter(None, (way(self, t) for way in self.shuffled(*ways))))

    def function(self, types, result, decorator="", reverse=False):
        """A lambda, a closure or a function of the module."""
        style = self.pick("lambda", "module", *["closure"] * 2 * (self.lines is not None))
        names = [self.name("a") for _ in types]
        outer = () if style == "module" else self.variables
        inner = Scope(self.program, outer, None if style == "lambda" else [], self.reverse or reverse)
        for name, t in zip(names, types, strict=True):
            inner.variables += parts(name, t) if t else ()
            if style != "lambda" and isinstance(t, Tree) and t.kind != "dict" and self.chance(0.6):
                inner.assign(inner.target(t)[0], name, None)
        # Every body gets some work, however much was spent before.
        self.program.operations = max(self.program.operations, 1)
        if isinstance(result, Tree) and None in result.children:
            returned = result.written([inner.value(child, 0.1) for child in result.children])
        else:
            returned = inner.value(result, 0.1)
        if style == "lambda":
            return f"{decorator}(lambda {', '.join(names)}: {returned})"
        name = self.name("f")
        lines = self.program.definitions if style == "module" else self.lines
        lines += [f"@{decorator}"] * bool(decorator) + [f"def {name}({', '.join(names)}):"]
        lines += [f"    {line}" for line in [*inner.lines, f"return {returned}"]]
        return name


class ShapeProgram:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.numbers = itertools.count()
        self.definitions = []
        # What is left to spend.
        self.transforms = self.random.choice([0, 1, 1, 2, 2, 3, 4])
        self.operations = self.random.randint(3, 6)

    def text(self):
        """The program, which half of the time has one random slip."""
        scope = Scope(self, lines=[])
        first = scope.any_array()
        scope.bind(constructor(scope, first), first)
        if self.transforms:
            t = scope.any_type()
            scope.bind(scope.transformed(t), t)
        for _ in range(scope.pick(1, 2)):
            t = scope.any_type(0.1)
            self.operations = max(self.operations, 1)
            scope.bind(scope.value(t, 0), t)
        lines = scope.lines
        if scope.chance(0.6):
            lines = ["def main():", *[f"    {line}" for line in lines], "main()"]
        tree = ast.parse("\n".join([*self.definitions, *lines]))
        return HEADER + (with_slip(tree, self.random) if scope.chance(0.5) else ast.unparse(tree)) + "\n"
