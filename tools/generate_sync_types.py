"""Write the types of `SyncClient` from the source of `Client`: tools/run python tools/generate_sync_types.py

It starts at `Client`, and gives each live class that a public member names a twin without `await`. The two
questions that decide a type, which class is live and which callback is awaited, are put to the bridge itself.
"""

from __future__ import annotations

import ast
import builtins
import inspect
import subprocess
import sys
from collections.abc import Iterator
from copy import deepcopy
from functools import cache
from importlib import import_module
from pathlib import Path

from paseo_protocol.client import Client, SyncClient
from paseo_protocol.client.proxies import is_awaited, is_live

STUB = Path(inspect.getfile(SyncClient)).with_suffix(".pyi")
HEADER = (
    "# Generated from the source of `Client` by `tools/run python tools/generate_sync_types.py`. Do not edit."
)
SPECIAL = {
    "__aenter__": "__enter__",
    "__aexit__": "__exit__",
    "__aiter__": "__iter__",
    "__anext__": "__next__",
}
PLAIN = {"AsyncIterator": "Iterator", "AsyncGenerator": "Generator"}
Function = ast.FunctionDef | ast.AsyncFunctionDef


def statements(body: list[ast.stmt]) -> Iterator[ast.stmt]:
    """Yields the statements of a body, including those that only type checkers see."""
    for statement in body:
        yield from statements(statement.body) if isinstance(statement, ast.If) else [statement]


@cache
def body_of(module: str) -> list[ast.stmt]:
    return [*statements(ast.parse(inspect.getsource(import_module(module))).body)]


def origin_of(module: str, name: str) -> tuple[str, str] | None:
    """Returns the module that a name comes from and its name there, or None for a builtin."""
    for statement in body_of(module):
        for alias in statement.names if isinstance(statement, ast.Import | ast.ImportFrom) else ():
            if (alias.asname or alias.name) == name:
                return getattr(statement, "module", ""), alias.name
    is_builtin = hasattr(builtins, name) and name not in vars(import_module(module))
    return None if is_builtin else (module, name)


def alias_value(module: str, name: str) -> tuple[str, ast.expr]:
    """Returns what a type alias stands for, with the module that defines it."""
    for statement in body_of(module):
        match statement:
            case ast.Assign([ast.Name(target)], value) | ast.AnnAssign(ast.Name(target), _, value):
                if target == name and value:
                    return module, deepcopy(value)
    origin = origin_of(module, name)
    assert origin is not None
    assert origin != (module, name)
    return alias_value(*origin)


def class_node(kind: type) -> ast.ClassDef:
    nodes = (node for node in body_of(kind.__module__) if isinstance(node, ast.ClassDef))
    return deepcopy(next(node for node in nodes if node.name == kind.__name__))


class Stub:
    """Collects the twins of the live classes, and the imports that they need."""

    def __init__(self) -> None:
        self.twins: dict[type, ast.ClassDef | None] = {}
        self.imports: dict[str, tuple[str, str]] = {}

    def text(self) -> str:
        self.twin(Client)
        imports = [
            f"{f'from {module} ' if module else ''}import {name}{f' as {local}' if local != name else ''}"
            for local, (module, name) in self.imports.items()
        ]
        classes = [ast.unparse(ast.fix_missing_locations(twin)) for twin in self.twins.values() if twin]
        return "\n".join(
            [
                HEADER,
                "# ruff: noqa: E501",
                '# mypy: disable-error-code="overload-overlap"',
                "",
                *imports,
                *classes,
            ]
        )

    def imported(self, module: str, name: str, local: str | None = None) -> ast.Name:
        local = local or name
        while self.imports.setdefault(local, (module, name)) != (module, name):
            local += "_"
        return ast.Name(local)

    def twin(self, kind: type) -> ast.Name:
        if kind not in self.twins:
            self.twins[kind] = None
            node = class_node(kind)
            node.name, node.bases = f"Sync{kind.__name__}", [self.typed(kind, base) for base in node.bases]
            members = [*self.members(kind, node, with_init=kind is Client)]
            if kind is Client:
                own = class_node(SyncClient)
                node.body = own.body
                members += [each for each in self.members(SyncClient, own) if each.name in ("open", "close")]
            node.body = [*docstring(node), *members] or [ast.Expr(ast.Constant(...))]
            del self.twins[kind]  # So that it comes after the classes that it needs.
            self.twins[kind] = node
        return ast.Name(f"Sync{kind.__name__}")

    def members(self, kind: type, node: ast.ClassDef, with_init: bool = False) -> Iterator[ast.FunctionDef]:
        functions = [each for each in statements(node.body) if isinstance(each, Function)]
        overloaded = {each.name for each in functions if "overload" in decorators(each)}
        for function in functions:
            if function.name == "__init__":
                yield from self.attributes(kind, function)
            is_offered = function.name in (*SPECIAL, "__call__", *["__init__"] * with_init)
            is_implementation = function.name in overloaded and "overload" not in decorators(function)
            if (is_offered or not function.name.startswith("_")) and not is_implementation:
                last = [each for each in functions if each.name == function.name][-1]
                yield self.method(kind, function, docstring(last))

    def attributes(self, kind: type, init: Function) -> Iterator[ast.FunctionDef]:
        """Yields a property for each public attribute that `__init__` sets."""
        parameters = {each.arg: each.annotation for each in (*init.args.args, *init.args.kwonlyargs)}
        for statement in init.body:
            match statement:
                case ast.AnnAssign(ast.Attribute(ast.Name("self"), name), annotation):
                    pass
                case ast.Assign([ast.Attribute(ast.Name("self"), name)], ast.Call(ast.Name() as annotation)):
                    pass
                case ast.Assign([ast.Attribute(ast.Name("self"), name)], ast.Name(parameter)):
                    annotation = parameters.get(parameter)
                case ast.Assign([ast.Attribute(ast.Name("self"), name)]):
                    annotation = None
                case _:
                    continue
            if not name.startswith("_"):
                if annotation is None:
                    sys.exit(f"Annotate the attribute {kind.__name__}.{name}, so that its type can be read.")
                source = f"@property\ndef {name}(self) -> {ast.unparse(annotation)}: ..."
                yield self.method(kind, ast.parse(source).body[0], [])

    def method(self, kind: type, function: Function, about: list[ast.stmt]) -> ast.FunctionDef:
        arguments, marks = deepcopy(function.args), decorators(function)
        for argument in ast.walk(arguments):
            if isinstance(argument, ast.arg) and argument.annotation:
                is_callback = function.name != "__init__" and is_awaited(
                    ast.unparse(argument.annotation), vars(import_module(kind.__module__))
                )
                argument.annotation = Types(self, kind.__module__, is_callback).visit(argument.annotation)
        arguments.defaults = [ast.Constant(...) for _ in arguments.defaults]
        arguments.kw_defaults = [each and ast.Constant(...) for each in arguments.kw_defaults]
        returns = self.typed(kind, function.returns)
        if "asynccontextmanager" in marks:
            item = returns.slice.elts[0] if isinstance(returns.slice, ast.Tuple) else returns.slice
            returns = ast.Subscript(self.imported("contextlib", "AbstractContextManager"), item)
        kept = [self.imported("typing", "overload")] if "overload" in marks else []
        kept += [ast.Name("property")] if marks & {"property", "cached_property"} else []
        name = SPECIAL.get(function.name, function.name)
        return ast.FunctionDef(name, arguments, about or [ast.Expr(ast.Constant(...))], kept, returns)

    def typed(self, kind: type, annotation: ast.expr) -> ast.expr:
        return Types(self, kind.__module__).visit(deepcopy(annotation))


class Types(ast.NodeTransformer):
    """Rewrites an annotation of one module into the stub's terms."""

    def __init__(self, stub: Stub, module: str, is_callback: bool = False) -> None:
        self.stub, self.module, self.is_callback = stub, module, is_callback

    def visit_Constant(self, node: ast.Constant) -> ast.expr:
        return self.visit(ast.parse(node.value, mode="eval").body) if isinstance(node.value, str) else node

    def visit_Subscript(self, node: ast.Subscript) -> ast.expr:
        match ast.unparse(node.value):
            case "Literal":
                return ast.Subscript(self.visit(node.value), node.slice)
            case "Awaitable":
                return self.visit(node.slice)
            case "AsyncGenerator" if isinstance(node.slice, ast.Tuple):
                node.slice = node.slice.elts[0]
        return self.generic_visit(node)

    def visit_Name(self, node: ast.Name) -> ast.expr:
        if node.id in PLAIN:
            return self.stub.imported("collections.abc", PLAIN[node.id])
        if (origin := origin_of(self.module, node.id)) is None:
            # A method can be named `list`, which hides the builtin in its class.
            return ast.Attribute(self.stub.imported("", "builtins"), "list") if node.id == "list" else node
        if self.is_callback and is_awaited(node.id, vars(import_module(self.module))):
            module, value = alias_value(*origin)
            return Types(self.stub, module).visit(value)
        module, name = origin
        value = getattr(import_module(module), name, None) if module else None
        if isinstance(value, type) and value.__module__.startswith("paseo_protocol.") and is_live(value):
            return self.stub.twin(value)
        return self.stub.imported(module, name, node.id)


def decorators(function: Function) -> set[str]:
    return {ast.unparse(each) for each in function.decorator_list}


def docstring(node: Function | ast.ClassDef) -> list[ast.stmt]:
    if ast.get_docstring(node) is None:
        return []
    text = node.body[0].value.value
    return [ast.Expr(ast.Constant(text.replace("async with", "with").replace("async for", "for")))]


def generate() -> str:
    """Returns the stub, formatted."""
    text = Stub().text()
    for command in (["format"], ["check", "--fix-only"], ["format"]):
        ruff = [sys.executable, "-m", "ruff", *command, "--quiet", f"--stdin-filename={STUB}", "-"]
        text = subprocess.run(ruff, input=text, capture_output=True, encoding="utf-8", check=True).stdout
    return text


if __name__ == "__main__":
    STUB.write_text(generate(), encoding="utf-8")
