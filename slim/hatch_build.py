"""Builds the slim distribution from the full one's files and metadata, so that the two cannot drift apart."""

import tomllib
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface
from hatchling.builders.wheel import WheelBuilder
from hatchling.metadata.plugin.interface import MetadataHookInterface
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

HERE = Path(__file__).resolve().parent
# An sdist cannot refer to its parent folder, so it carries a copy of the full project.
COPY_IN_SDIST = "full"
FULL_PROJECT = HERE / COPY_IN_SDIST if (HERE / COPY_IN_SDIST).is_dir() else HERE.parent


class SharedMetadata(MetadataHookInterface):
    def update(self, metadata: dict[str, Any]) -> None:
        full = tomllib.loads((FULL_PROJECT / "pyproject.toml").read_text("utf-8"))["project"]
        for field in ("classifiers", "entry-points", "requires-python", "scripts", "version"):
            metadata[field] = full[field]
        readme = (FULL_PROJECT / full["readme"]).read_text("utf-8")
        metadata["readme"] = {"content-type": "text/markdown", "text": readme}
        by_name = {str(canonicalize_name(Requirement(each).name)): each for each in full["dependencies"]}
        metadata["dependencies"] = [by_name[name] for name in self.config["runtime-dependencies"]]
        metadata["optional-dependencies"] = {
            extra: [by_name[name] for name in names] for extra, names in self.config["extras"].items()
        }


class SharedFiles(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        files = WheelBuilder(str(FULL_PROJECT)).recurse_included_files()
        if self.target_name == "wheel":
            targets = {file.path: file.distribution_path for file in files}
        else:
            paths = [FULL_PROJECT / "pyproject.toml", FULL_PROJECT / "README.md"]
            paths += [Path(file.path) for file in files]
            targets = {str(path): str(COPY_IN_SDIST / path.relative_to(FULL_PROJECT)) for path in paths}
        build_data["force_include"].update(targets)
