"""Writes a command's edits to a project, with the models that follow from them, or leaves all as it was."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from paseo_protocol.codegen.compiler import compile_tree
from paseo_protocol.codegen.output import write_package
from paseo_protocol.files import InputError
from paseo_protocol.project.release import write_all
from paseo_protocol.schema.loading.trees import Tree
from paseo_protocol.settings import Settings


def write_edits(
    settings: Settings, edited: Tree, texts: Mapping[Path, str], deletions: Sequence[Path] = ()
) -> bool:
    """Writes and deletes the files, and returns whether that changed the generated models.

    `edited` reads the schemas as they will be, so that the models are compiled before anything is written.
    """
    schemas, output = settings.schemas, settings.generated
    package = compile_tree(schemas, edited)[-1] if schemas and output and texts else None
    models = {*output.glob("*.py"), *(output / name for name in package.files)} if output and package else ()
    with _restoring([*texts, *deletions, *models]):
        write_all(texts)
        regenerated = package and output and write_package(package, output)
        for file in deletions:
            try:
                file.unlink(missing_ok=True)  # The two folders of fixtures may overlap.
            except OSError as error:
                raise InputError(f"{file}: cannot remove: {error.strerror}") from None
    for folder in {file.parent for file in deletions}:
        with suppress(OSError):  # It still holds something.
            folder.rmdir()
    return bool(regenerated)


@contextmanager
def _restoring(paths: Iterable[Path]) -> Iterator[None]:
    """Puts these files back as they were if the block does not finish."""
    saved = {path: path.read_bytes() if path.is_file() else None for path in paths}
    try:
        yield
    except BaseException:
        for path, data in saved.items():
            if data is None:
                with suppress(OSError):  # It was never written.
                    path.unlink()
            elif not path.is_file() or path.read_bytes() != data:
                path.write_bytes(data)
        raise
