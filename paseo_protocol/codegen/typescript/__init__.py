"""Writes the intermediate form as one TypeScript module. See docs/export.md."""

from paseo_protocol.codegen.typescript.compiler import compile_typescript, typescript_of

__all__ = ["compile_typescript", "typescript_of"]
