"""mypy reads the stubs alone, and its stubtest does not understand nanobind's classes."""

import ast
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path

import pytest

import hedgerow


def declared(scope):
    for node in scope.body:
        if isinstance(node, ast.ClassDef):
            yield from (f"{node.name}.{member}" for member in declared(node))
        if isinstance(node, ast.ClassDef | ast.FunctionDef):
            yield node.name
        elif isinstance(node, ast.AnnAssign):
            yield node.target.id
        elif isinstance(node, ast.Assign):
            yield node.targets[0].id


def present(scope):
    for name, value in vars(scope).items():
        yield name
        if isinstance(value, type) and not name.startswith("_"):
            yield from (f"{name}.{member}" for member in getattr(value, "__members__", vars(value)))


def public(names):
    return {name for name in names if not any(part.startswith("_") for part in name.split("."))}


@pytest.mark.parametrize("name", [name for name in ("_core", "_gloo", "_nccl") if find_spec(f"hedgerow.{name}")])
def test_a_stub_has_the_names_of_its_module(name):
    stub = ast.parse(Path(hedgerow.__file__).with_name(f"{name}.pyi").read_text())
    assert public(declared(stub)) == public(present(import_module(f"hedgerow.{name}")))
