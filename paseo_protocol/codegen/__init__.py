"""Schemas to a package of pydantic models: `python -m paseo_protocol.codegen`.

lowering.py     the schema model to named declarations, each a plain schema
layout.py       declarations to modules that import each other without cycles
rendering.py    modules to source, by datamodel-code-generator, the templates and ruff
output.py       source to the disk, or compared with it
"""

from paseo_protocol.codegen.output import stale_files, write_package
from paseo_protocol.codegen.rendering import Package, compile_schemas

__all__ = ["Package", "compile_schemas", "stale_files", "write_package"]
