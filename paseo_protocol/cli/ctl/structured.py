"""`run --output-schema`: an answer as JSON."""

from __future__ import annotations

import json
import re
from contextlib import suppress
from pathlib import Path
from typing import Any

from paseo_protocol.cli.ctl import values
from paseo_protocol.cli.ctl.settings import CommandError

_INVALID = "INVALID_OUTPUT_SCHEMA"


class Schema:
    def __init__(self, argument: str) -> None:
        """Takes the schema itself, or the path of a file."""
        import jsonschema
        from referencing import Registry

        inline = argument.lstrip().startswith("{")
        source = "--output-schema" if inline else argument
        text = argument if inline else values.file_text(Path(argument), _INVALID)
        self.document = values.json_object(text, source, _INVALID)
        dialect = jsonschema.validators.validator_for(self.document)
        try:
            dialect.check_schema(self.document)
        except jsonschema.SchemaError as error:
            raise CommandError(_INVALID, f"{source} at {error.json_path}: {error.message}") from None
        self._validator = dialect(self.document, registry=Registry())  # So that no reference is fetched.

    def ask(self, prompt: str) -> str:
        return f"{prompt}\n\nReply with nothing but JSON that fits this schema:\n{json.dumps(self.document)}"

    def read(self, answer: str) -> Any:
        """Raises ValueError, which says what is wrong with it."""
        value = _json_in(answer)
        for error in self._validator.iter_errors(value):
            raise ValueError(f"at {error.json_path}, {error.message}")
        return value


def _json_in(answer: str) -> Any:
    """Models often put it in a code fence, or words around it."""
    fenced = answer.split("```")[1::2]
    bracketed = (answer[answer.find(first) : answer.rfind(last) + 1] for first, last in ("{}", "[]"))
    for text in (answer, *(re.sub(r"\A\w*\n", "", block) for block in fenced), *bracketed):
        with suppress(ValueError):
            return values.parse_json(text)
    raise ValueError("it is not JSON")
