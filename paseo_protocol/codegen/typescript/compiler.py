"""Compiles schemas to TypeScript."""

from __future__ import annotations

from pathlib import Path

from paseo_protocol.codegen.compiler import load_protocol
from paseo_protocol.codegen.messages import describe
from paseo_protocol.codegen.python import RESERVED_TYPE_NAMES
from paseo_protocol.codegen.typescript.module import emit_module
from paseo_protocol.files import InputError, shipped
from paseo_protocol.schema.annotations import Sender
from paseo_protocol.schema.loading.trees import Disk
from paseo_protocol.schema.model.protocol import Protocol


def compile_typescript(schemas: Path | None = None) -> str:
    """Returns the TypeScript for a schema file or a folder of them, by default Paseo's own."""
    return typescript_of(load_protocol(schemas or shipped("schemas"), Disk()))


def typescript_of(protocol: Protocol, sender: Sender | None = None) -> str:
    """Returns the TypeScript for a protocol, or for one side. Raises `InputError` if there is no type."""
    file = protocol.bundle.root.place.file
    try:
        api = describe(protocol, RESERVED_TYPE_NAMES)  # So that each type is named as its Python model is.
        if not api.declarations:
            raise InputError(f"{file}: defines no type; give it `$defs`, or a root that restricts something")
        if sender and sender not in api.roots:
            raise InputError(f"{file}: does not say which frames the {sender} sends")
        return emit_module(api, sender)
    except RecursionError:
        raise InputError(f"{file}: nested too deeply to compile") from None
