"""Finding the steps that a lab's code makes and never yields. Python would say nothing."""

import ast
import inspect
from collections.abc import Iterator, Mapping
from typing import get_args

from paradigms.plan.steps import Step


def forgotten_yields(text: str, file: str, names: Mapping[str, object]) -> Iterator[str]:
    """A finding for each call that stands alone as a statement. `names` are the module's."""
    nodes = list(ast.walk(ast.parse(text)))
    inner = {node.name: _yields(node) for node in nodes if isinstance(node, ast.FunctionDef)}
    calls = (n.value for n in nodes if isinstance(n, ast.Expr) and isinstance(n.value, ast.Call))
    for call in sorted(calls, key=lambda call: call.lineno):
        name, called = ast.unparse(call.func), _look_up(call.func, names)
        if inspect.isclass(called) and issubclass(called, get_args(Step)):
            word = "yield"
        elif inspect.isgeneratorfunction(called) or (called is None and inner.get(name)):
            word = "yield from"
        else:
            continue
        yield f"{file}, line {call.lineno}: this {name}(…) does nothing. Write `{word}` before it."


def _look_up(node: ast.expr, names: Mapping[str, object]) -> object:
    if isinstance(node, ast.Attribute) and inspect.ismodule(owner := _look_up(node.value, names)):
        return getattr(owner, node.attr, None)
    return names.get(node.id) if isinstance(node, ast.Name) else None


def _yields(node: ast.AST) -> bool:
    """Leaving out the functions that are defined inside it."""
    own = (n for n in ast.iter_child_nodes(node) if not isinstance(n, ast.FunctionDef | ast.Lambda))
    return any(isinstance(child, ast.Yield | ast.YieldFrom) or _yields(child) for child in own)
