"""Chooses the name and the file of each new definition."""

from __future__ import annotations

import posixpath
import re
from collections import Counter
from collections.abc import Collection
from pathlib import PurePosixPath

from paseo_protocol.project.adoption.draft import Draft
from paseo_protocol.schema.loading.bundle import Bundle
from paseo_protocol.schema.model.protocol import Protocol
from paseo_protocol.schema.values import Steps

_MADE_UP = re.compile(r"T[0-9a-f]{7}|(Rec|Shared)\d+|_*schema\d+|.*[^\w-].*")
_FILLERS = frozenset({"request", "response", "get", "set", "list", "fetch", "update", "create", "subscribe"})


def given_name(name: str | None) -> str | None:
    """Returns the input's name for a type, unless a tool made it up. Zod's suffix `Schema` is left off."""
    return None if name is None or _MADE_UP.fullmatch(name) else name.removesuffix("Schema") or name


def pascal(text: str) -> str:
    """Turns a wire name such as `agent.list_all` or `agentId` into a part of a type's name."""
    parts = "".join(char if char.isalnum() else " " for char in text).split()
    return "".join(part[0].upper() + part[1:] for part in parts)


def words(name: str, fillers: Collection[str] = _FILLERS) -> list[str]:
    """Splits a wire name into lower-case words in the singular, without those that any domain uses."""
    parts = re.findall(r"[A-Z]?[a-z0-9]+|[A-Z]+(?![a-z])", name)
    return [word.lower().removesuffix("s") or word for word in parts if word.lower() not in fillers]


def shared_start(one: list[str], other: list[str]) -> int:
    """Counts the words with which both lists start."""
    pairs = list(zip(one, other, strict=False))
    return next((index for index, (left, right) in enumerate(pairs) if left != right), len(pairs))


def container_in(bundle: Bundle, file: str) -> Steps:
    """Returns the steps to where a file keeps its definitions."""
    places = [top.place for top in bundle.definitions.values()]
    kept = [p for p in places if p.steps[:-1] in (("$defs",), ("definitions",), ("components", "schemas"))]
    return next((p.steps[:-1] for p in sorted(kept, key=lambda p: p.document.name != file)), ("$defs",))


class Domains:
    """Finds the file for a new message from the files of the messages that are named most like it."""

    def __init__(self, protocol: Protocol, draft: Draft) -> None:
        self.draft = draft
        self.known = [(words(m.type), m.schema.shape.place.document.name) for m in protocol.messages]
        self.may_add_files = draft.schemas.is_dir() and protocol.has_frames

    def file_for(self, message: str, listed_in: str) -> str:
        """Returns the file for a message. `listed_in` is the file with the list of messages."""
        wanted = words(message)
        scores: dict[str, tuple[int, int]] = {}
        counts: Counter[str] = Counter()
        for other, file in self.known:
            prefix = shared_start(wanted, other)
            in_stem = len(set(wanted) & set(words(PurePosixPath(file).stem)))
            if prefix or (wanted and words(PurePosixPath(file).stem) == wanted[:1]):
                scores[file] = max(
                    scores.get(file, (0, 0)), (prefix + in_stem, len(set(wanted) & set(other)))
                )
                counts[file] += 1
        if scores:
            return max(scores, key=lambda file: (scores[file], counts[file]))
        domains = [file for _, file in self.known if file != listed_in]
        if not (self.may_add_files and domains and wanted):
            return listed_in
        stem = next(word for word in re.findall(r"[A-Za-z0-9]+", message) if words(word)).lower()
        file = posixpath.join(posixpath.dirname(domains[0]), f"{stem}.json")
        self.draft.add_file(file, stem.capitalize(), like=listed_in)
        return file
