"""The steps of the build, and what each depends on. Only those whose inputs have changed are run."""

from __future__ import annotations

import json
import os
import platform
import shutil
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory
from zipfile import ZipFile

from paseo_protocol.cache import user_cache
from paseo_protocol.files import shipped
from paseo_protocol.hosting.build import programs
from paseo_protocol.hosting.build.python_files import PACKAGE, library_files, own_modules
from paseo_protocol.hosting.build.steps import Step, digests, files_of, source_files

WEB = PACKAGE / "app" / "web"
_PACKAGE_FILES = ("package.json", "package-lock.json")
_COMPRESSED_SUFFIXES = (".br", ".gz")
_AS_WRITTEN, _WITHOUT_DOCSTRINGS = "0", "2"


@contextmanager
def built_app(report: Callable[[str], None] = lambda _: None) -> Iterator[Path]:
    """Yields the folder of the built app, and builds it first if need be. `report` gets each step's name.

    Raises `InputError` if a program is missing or fails. With the cache turned off, the folder is temporary.
    """
    with ExitStack() as stack:
        cache = user_cache().folder
        if cache is None or not _is_writable(cache):
            report("The cache is off or cannot be written, so building in a temporary folder")
            cache = Path(stack.enter_context(TemporaryDirectory()))
        yield Build(cache / "app", report).result()


class Build:
    """One build of the sources in `web`, which keeps the results of its steps in `cache`."""

    def __init__(self, cache: Path, report: Callable[[str], None], web: Path = WEB) -> None:
        self._cache, self._report, self._web = cache, report, web
        self._view_files, self._own_modules = list(source_files(web)), own_modules()
        recipe = [
            digests(PACKAGE, list(source_files(Path(__file__).parent))),
            digests(web, list(source_files(web / "scripts"))),
        ]
        pins = digests(web, [web / name for name in _PACKAGE_FILES])
        pyodide = json.loads((web / "package-lock.json").read_bytes())["packages"]["node_modules/pyodide"]
        wheels = digests(web, [web / "requirements.txt"])
        schemas = digests(shipped("schemas"), list(source_files(shipped("schemas"))))
        generator = [file for name in ("codegen", "schema") for file in source_files(PACKAGE / name)]
        # Vite comes with programs for one kind of machine.
        self._packages = Step("packages", [pins, sys.platform, platform.machine()], self._install_packages)
        self._libraries = Step("libraries", [recipe, pyodide, wheels], self._pack_libraries)
        self._engine = Step(
            "engine", [recipe, pyodide, digests(PACKAGE, self._own_modules)], self._pack_engine
        )
        self._types = Step("types", [schemas, digests(PACKAGE, generator)], _write_types)
        parts = [self._libraries.key, self._engine.key, self._types.key]
        self._bundle = Step("bundle", [parts, digests(web, self._view_files)], self._assemble)

    def result(self) -> Path:
        """Returns the folder of the built app. If the cache has it, no program is needed."""
        return self._bundle.result_in(self._cache)

    @cached_property
    def _modules(self) -> Path:
        return self._packages.result_in(self._cache) / "node_modules"

    def _install_packages(self, draft: Path) -> None:
        self._report("Fetching the app's packages with npm")
        for name in _PACKAGE_FILES:
            shutil.copyfile(self._web / name, draft / name)
        programs.npm_install(draft)

    def _pack_libraries(self, draft: Path) -> None:
        pyodide = self._modules / "pyodide"
        python = json.loads((pyodide / "pyodide-lock.json").read_bytes())["info"]
        self._report("Fetching pydantic for the browser with pip")
        with self._source_copy(draft) as workdir:
            target = f"pyemscripten_{python['abi_version']}_wasm32"
            programs.pip_download(self._web / "requirements.txt", workdir, target, python["python"])
            self._report("Compiling Python's libraries")
            files = dict(library_files([pyodide / "python_stdlib.zip", *workdir.glob("*.whl")]))
            (extension,) = (name for name in files if name.endswith(".so"))
            (draft / "pydantic_core.wasm").write_bytes(files.pop(extension))
            _precompile(workdir, files.items(), draft / "libraries.zip", _WITHOUT_DOCSTRINGS)
            for name in ("pyodide.asm.wasm", "pyodide.asm.mjs"):
                shutil.copyfile(pyodide / name, draft / name)
            _compress(workdir, [file for file in draft.iterdir() if file.is_file()])

    def _pack_engine(self, draft: Path) -> None:
        with self._source_copy(draft) as workdir:
            self._report("Compiling the engine")
            files = [
                (file.relative_to(PACKAGE.parent).as_posix(), file.read_bytes()) for file in self._own_modules
            ]
            _precompile(workdir, files, draft / "engine.zip", _AS_WRITTEN)
            _compress(workdir, [draft / "engine.zip"])

    def _assemble(self, draft: Path) -> None:
        programs.check_node()
        steps = (self._libraries, self._engine, self._types)
        parts = [file for step in steps for file in files_of(step.result_in(self._cache))]
        with self._source_copy(draft) as workdir:
            self._report("Building the view")
            for part in parts:
                _link(part, workdir / "src" / "generated" / part.name)
            programs.node("node_modules/vite/bin/vite.js", "build", "--configLoader=native", cwd=workdir)
            built = workdir / "dist"
            names = [
                file.relative_to(built).as_posix() for file in files_of(built) if file.name != "index.html"
            ]
            heading = f"const BUILD = {json.dumps(self._bundle.key)};\nconst FILES = {json.dumps(names)};\n"
            (built / "service-worker.js").write_bytes(
                heading.encode() + (workdir / "service-worker.js").read_bytes()
            )
            # A host changes index.html as it sends it, and a PNG is compressed already.
            plain = [file for file in files_of(built) if file.suffix not in (".html", ".png")]
            _compress(workdir, _reuse_compressed(plain, parts))
            for entry in built.iterdir():
                entry.rename(draft / entry.name)

    @contextmanager
    def _source_copy(self, draft: Path) -> Iterator[Path]:
        """Yields a copy of the view's sources with its packages. The originals may be read-only."""
        workdir = draft / "workdir"
        for file in self._view_files:
            copy = workdir / file.relative_to(self._web)
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(file, copy)
        try:
            (workdir / "node_modules").symlink_to(self._modules, target_is_directory=True)
        except OSError:  # Windows lets few users make links.
            shutil.copytree(self._modules, workdir / "node_modules")
        yield workdir
        shutil.rmtree(workdir)


def _is_writable(folder: Path) -> bool:
    with suppress(OSError):
        folder.mkdir(0o700, parents=True, exist_ok=True)
    return folder.is_dir() and os.access(folder, os.W_OK)


def _write_types(draft: Path) -> None:
    from paseo_protocol.codegen.typescript import compile_typescript

    (draft / "wire.ts").write_text(compile_typescript(), "utf-8")


def _precompile(workdir: Path, files: Iterable[tuple[str, bytes]], output: Path, optimization: str) -> None:
    with ZipFile(workdir / "sources.zip", "w") as sources:
        for name, content in files:
            sources.writestr(name, content)
    programs.node("scripts/precompile.js", "sources.zip", output, optimization, cwd=workdir)


def _compress(workdir: Path, files: list[Path]) -> None:
    programs.node("scripts/compress.js", *(os.path.relpath(file, workdir) for file in files), cwd=workdir)


def _reuse_compressed(files: list[Path], parts: list[Path]) -> list[Path]:
    """Links each file that an earlier step has compressed to that step's files. Returns the other files."""
    by_size = {part.stat().st_size: part for part in parts if part.with_name(f"{part.name}.br") in parts}
    others = []
    for file in files:
        if (part := by_size.get(file.stat().st_size)) and part.read_bytes() == file.read_bytes():
            file.unlink()
            for suffix in ("", *_COMPRESSED_SUFFIXES):
                _link(part.with_name(part.name + suffix), file.with_name(file.name + suffix))
        else:
            others.append(file)
    return others


def _link(file: Path, name: Path) -> None:
    """Hard-links a file, so that builds share its space. Where that is not possible, copies it."""
    name.parent.mkdir(parents=True, exist_ok=True)
    try:
        name.hardlink_to(file)
    except OSError:  # Some file systems have no links.
        shutil.copyfile(file, name)
