"""The table of removed and deprecated names agrees with the installed releases."""

import importlib
import importlib.metadata
import inspect
import pkgutil
import warnings

import pytest

from jaxlint.analysis.detect.versions.table import changes, number

pytestmark = pytest.mark.filterwarnings("ignore")
ABSENT = object()


def found(dotted):
    try:
        return pkgutil.resolve_name(dotted)
    except (ImportError, AttributeError):
        return ABSENT


def is_reached(change, version):
    return bool(version) and number(version) <= number(importlib.metadata.version(change.library))


def removed(kind):
    return [c for c in changes().values() if c.kind == kind and is_reached(c, c.removed)]


def test_removed_names_are_absent():
    assert len(removed("name")) > 500
    assert [change.name for change in removed("name") if found(change.name) is not ABSENT] == []


def test_removed_modules_cannot_be_imported():
    for change in removed("module"):
        with pytest.raises(ImportError):
            importlib.import_module(change.name)


def test_removed_keywords_are_refused():
    def accepts(name):
        function, keyword = name.rstrip(")").split("(")
        try:
            inspect.signature(found(function)).bind_partial(**{keyword: None})
        except TypeError:
            return False
        return True

    assert len(removed("keyword")) > 50
    assert [change.name for change in removed("keyword") if accepts(change.name)] == []


def test_replacements_exist():
    available = [c.replacement for c in changes().values() if is_reached(c, c.replacement_since)]
    assert len(available) > 50
    assert [name for name in available if found(name) is ABSENT] == []


def test_deprecated_names_warn():
    def warns(name):
        parent, _, last = name.rpartition(".")
        owner = found(parent)
        # JAX warns only at the first use, which another test may have made.
        if last in getattr(owner, "_deprecations", ()):
            return True
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            value = getattr(owner, last, ABSENT)
            if value is ABSENT or inspect.ismodule(value):
                importlib.reload(importlib.import_module(name))
        return any(issubclass(warning.category, DeprecationWarning) for warning in caught)

    live = [
        c.name for c in changes().values() if is_reached(c, c.deprecated) and not is_reached(c, c.removed)
    ]
    assert [name for name in live if not warns(name)] == []
