"""Implements `run --output-schema`, which asks for the agent's answer as JSON and validates it."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from paseo_protocol.cli.ctl import values
from paseo_protocol.cli.ctl.screen import notice
from paseo_protocol.cli.ctl.settings import CommandError
from paseo_protocol.client.core.outputs import OutputFormat
from paseo_protocol.files import InputError
from paseo_protocol.schema.loading.documents import Document
from paseo_protocol.schema.loading.keywords import IGNORED, TAG_IS_OPTIONAL, UNKNOWN_DIALECT
from paseo_protocol.schema.loading.loader import load_document
from paseo_protocol.schema.model.schema import Schema
from paseo_protocol.schema.model.validation import STRICT
from paseo_protocol.schema.values import Json, pointer

_INVALID = "INVALID_OUTPUT_SCHEMA"


class _Draft07ByDefault(Document):
    """A schema that is read as draft-07 unless it names another draft, as Paseo reads an output schema."""

    def parse(self) -> Json:
        root = super().parse()
        root.setdefault("$schema", "http://json-schema.org/draft-07/schema#")
        return root


class OutputSchema(OutputFormat[Any]):
    """Holds the JSON Schema that an agent's answer must fit."""

    def __init__(self, argument: str) -> None:
        """Reads the schema from the argument, which is either JSON or the path of a file.

        Every pattern is compiled and every reference resolved here, so that no agent works in vain.
        """
        inline = argument.lstrip().startswith("{")
        source = "--output-schema" if inline else argument
        text = argument if inline else values.file_text(Path(argument), _INVALID)
        self.document = values.json_object(text, source, _INVALID)
        try:
            bundle = load_document(_Draft07ByDefault(source, text))
        except InputError as error:
            raise CommandError(_INVALID, str(error)) from None
        ignored = set()
        for fragment in bundle.fragments():
            fragment.pop("format", None)  # For Paseo, too, a format only describes a value.
            ignored |= {key for key in fragment if key.startswith(IGNORED)}
        if ignored := ignored - {TAG_IS_OPTIONAL, UNKNOWN_DIALECT}:
            keywords = ", ".join(sorted(key.removeprefix(IGNORED) for key in ignored))
            notice(f"{source}: its draft ignores {keywords} as used here; name another draft in $schema.")
        self._schema = Schema.of(bundle.root)

    def validate(self, value: Any) -> Any:
        """Returns the value. Raises ValueError, with the reason, if it does not fit the schema."""
        if fault := STRICT.fault(self._schema, value):
            raise ValueError(f"{pointer(fault.steps) if fault.steps else 'the value'} {fault.reason}")
        return value
