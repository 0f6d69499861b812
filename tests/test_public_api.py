"""Checks the code against `public_api.txt`, which declares the public API and explains its notation.

`python tests/test_public_api.py` prints the lines that the list lacks. Given dotted names, such as
`paseo_protocol.client.Client.request`, it prints the line for each.
"""

import hashlib
import inspect
import re
import sys
from importlib import import_module
from pathlib import Path
from pkgutil import resolve_name

import pytest
import typer

from paseo_protocol.cli.compat import main as compat
from paseo_protocol.cli.ctl import main as ctl
from paseo_protocol.client.agents import Agents

# The names in `messages` are public too. They follow from the schemas, so they are not listed.
PUBLIC_MODULES = [
    "paseo_protocol",
    "paseo_protocol.base",
    "paseo_protocol.wire",
    "paseo_protocol.timeline",
    "paseo_protocol.timeline.cache",
    "paseo_protocol.client",
    "paseo_protocol.standin",
    "paseo_protocol.testing",
]
# Classes that users reach only through an attribute of another object.
ATTRIBUTE_CLASSES = {"paseo_protocol.client.Client.agents": Agents}
ATTRIBUTE_CLASSES |= {
    f"paseo_protocol.client.Client.{name}": resolve_name(
        f"paseo_protocol.client.resources.{name}:{name.title()}"
    )
    for name in (
        "diffs",
        "files",
        "projects",
        "schedules",
        "settings",
        "terminals",
        "workspaces",
        "worktrees",
    )
}
# The list begins with the released lines. A release raises the count and renews the digest.
RELEASED_COUNT, RELEASED_DIGEST = 249, "43e15a2092cb9cef"

LINES = [
    line
    for line in Path(__file__).with_name("public_api.txt").read_text("utf-8").splitlines()
    if line and not line.startswith("#")
]
PYTHON_LINES = [line for line in LINES if line.startswith("paseo_protocol.")]
COMMAND_LINES = [line for line in LINES if line not in PYTHON_LINES]
Parameter = inspect.Parameter


def name_in(line):
    return re.match(r"[\w.]+", line)[0]


def resolve(name):
    """The object with this dotted name, or None for an attribute that its class only annotates."""
    if name in ATTRIBUTE_CLASSES:
        return ATTRIBUTE_CLASSES[name]
    owner_name, _, key = name.rpartition(".")
    owner = ATTRIBUTE_CLASSES.get(owner_name) or resolve_name(owner_name)
    if inspect.ismodule(owner) and key not in owner.__all__:
        raise AttributeError(f"{key} is not in {owner_name}.__all__")
    is_annotated = any(key in inspect.get_annotations(base) for base in getattr(owner, "__mro__", ()))
    return getattr(owner, key, None) if is_annotated else getattr(owner, key)


def parameters_of(function):
    """The parameters that a caller passes, with no annotations, and with `...` for any default."""
    return [
        each.replace(annotation=each.empty, default=each.empty if each.default is each.empty else ...)
        for each in inspect.signature(function).parameters.values()
        if each.name != "self"
    ]


def fields_of(kind):
    return list(getattr(kind, "_fields", None) or getattr(kind, "__dataclass_fields__", ()))


def describe(name, value):
    """The line that would declare `value`."""
    if inspect.isroutine(value):
        return name + str(inspect.Signature(parameters_of(value))).replace("=Ellipsis", "?")
    fields = [field for field in fields_of(value) if not field.startswith("_")]
    return f"{name}[{', '.join(fields)}]" if inspect.isclass(value) and fields else name


def accepts_declared_calls(function, declaration):
    """True if each call that a declaration such as `(a, *, b?)` allows still works."""
    declared = parameters_of(eval(f"lambda {declaration[1:-1].replace('?', '=...')}: None"))
    actual = parameters_of(function)
    by_name = {each.name: each for each in actual}
    for position, promised in enumerate(declared):
        found = by_name.pop(promised.name, None)
        if found is None or (promised.default is ... and found.default is not ...):
            return False
        if found.kind not in (promised.kind, Parameter.POSITIONAL_OR_KEYWORD):
            return False
        if promised.kind <= Parameter.POSITIONAL_OR_KEYWORD and actual.index(found) != position:
            return False
    variadic = (Parameter.VAR_POSITIONAL, Parameter.VAR_KEYWORD)
    return all(added.default is ... or added.kind in variadic for added in by_name.values())


def has_declared_fields(kind, declaration):
    """A named tuple can be unpacked, so it has exactly these fields. A dataclass may have more."""
    declared = declaration[1:-1].split(", ")
    return declared == [field for field in fields_of(kind) if field in declared or issubclass(kind, tuple)]


def holds(value, declaration):
    if declaration.startswith("("):
        return accepts_declared_calls(value, declaration)
    return has_declared_fields(value, declaration) if declaration else True


def commands_under(name, command):
    """Each visible command's name, with its arguments and each spelling of its flags."""
    yield name, [word for parameter in command.params for word in parameter.opts]
    for subname, subcommand in getattr(command, "commands", {}).items():
        if not subcommand.hidden:
            yield from commands_under(f"{name} {subname}", subcommand)


COMMANDS = {
    **dict(commands_under("paseo-compat", typer.main.get_command(compat.application()))),
    **dict(commands_under("paseoctl", typer.main.get_command(ctl.app))),
}


def split_command(line):
    """The command that a line declares, and the arguments and flags that it gives that command."""
    name = max((name for name in COMMANDS if f"{line} ".startswith(f"{name} ")), key=len)
    return name, line.removeprefix(name).replace("/", " ").split()


def arguments_among(words):
    return [word for word in words if not word.startswith("-")]


def unlisted():
    """The lines to add for the exported names, commands and flags that the list lacks."""
    listed_names = set(map(name_in, PYTHON_LINES))
    for module in map(import_module, PUBLIC_MODULES):
        for key in module.__all__:
            if (name := f"{module.__name__}.{key}") not in listed_names:
                yield describe(name, getattr(module, key))
    listed_words = {}
    for name, words in map(split_command, COMMAND_LINES):
        listed_words.setdefault(name, set()).update(words)
    for name, words in COMMANDS.items():
        missing = [word for word in words if word not in listed_words.get(name, ())]
        if missing or name not in listed_words:
            yield " ".join([name, *(words if arguments_among(missing) else missing)])


def lacks_docstring(value):
    """True for a class, function or property that is described in fewer than three words."""
    if inspect.isclass(value):
        text = vars(value).get("__doc__") or ""
        # Dataclasses and named tuples get their signature as a docstring.
        text = "" if text.startswith(f"{value.__name__}(") else text
    elif inspect.isroutine(value) or isinstance(value, property):
        text = inspect.getdoc(value) or ""
    else:
        return False
    return len(re.findall(r"\b[A-Za-z]+\b", text)) < 3


def test_each_listed_name_is_as_declared():
    broken = [
        line for line in PYTHON_LINES if not holds(resolve(name_in(line)), line.removeprefix(name_in(line)))
    ]
    assert broken == []


def test_each_listed_command_is_as_declared():
    for name, words in map(split_command, COMMAND_LINES):
        assert set(words) <= set(COMMANDS[name]), name
        arguments = arguments_among(words)
        assert arguments_among(COMMANDS[name])[: len(arguments)] == arguments, name


def test_each_exported_name_command_and_flag_is_listed():
    missing = "\n".join(unlisted())
    assert not missing, f"Add to the end of tests/public_api.txt:\n{missing}"


def test_each_listed_class_and_function_has_a_docstring():
    undocumented = "\n".join(name for name in map(name_in, PYTHON_LINES) if lacks_docstring(resolve(name)))
    assert not undocumented, f"Say what these do:\n{undocumented}"


def test_the_released_lines_are_unchanged():
    released = "".join(f"{line}\n" for line in LINES[:RELEASED_COUNT])
    digest = hashlib.sha256(released.encode()).hexdigest()[:16]
    assert digest == RELEASED_DIGEST, "Leave the released lines as they are, and add new ones at the end."


@pytest.mark.parametrize(
    ("function", "is_compatible"),
    [
        (lambda a, b=1, *, c=1: None, True),
        (lambda a=1, b=1, c=1, *, d=1, **more: None, True),
        (lambda a, b, *, c=1: None, False),
        (lambda a, b=1: None, False),
        (lambda a, x=1, b=1, *, c=1: None, False),
        (lambda a, *, b=1, c=1: None, False),
        (lambda a, /, b=1, *, c=1: None, False),
        (lambda a, b=1, *, c=1, d: None, False),
    ],
)
def test_a_signature_may_only_accept_more_calls(function, is_compatible):
    assert accepts_declared_calls(function, "(a, b?, *, c?)") == is_compatible


if __name__ == "__main__":
    print(*[describe(name, resolve(name)) for name in sys.argv[1:]] or unlisted(), sep="\n")
