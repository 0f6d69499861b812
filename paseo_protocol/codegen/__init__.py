"""Compiles JSON Schemas to a package of pydantic models. Run it as `python -m paseo_protocol.codegen`.

The work has three steps, and `compiler.py` runs the first two:

1. `lowering.py` and `messages.py` turn the schemas into the language-neutral form of `intermediate.py`.
2. `python/` reads that form, and nothing else, to produce the source of a package.
3. `output.py` writes the source to disk, or compares it with what is there.

`cached.py` skips the first two steps for unchanged schemas, and `excerpts.py` limits them after a small edit.
`typescript/` writes the same form as TypeScript, for `paseo-compat export`.
"""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from paseo_protocol.codegen.compiler import compile_schemas
    from paseo_protocol.codegen.output import stale_files, write_package
    from paseo_protocol.codegen.package import Package
else:

    def __getattr__(name):
        """Imports late, so that in a slim install `__main__` gets to say what is missing."""
        from paseo_protocol.base import import_lazily

        modules = {
            "Package": "package",
            "compile_schemas": "compiler",
            "stale_files": "output",
            "write_package": "output",
        }
        return import_lazily(__name__, name, modules)


__all__ = ["Package", "compile_schemas", "stale_files", "write_package"]
