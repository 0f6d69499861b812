"""Compares the files of a pretend checkout, and describes the changes as a daemon does."""

from __future__ import annotations

from difflib import SequenceMatcher
from typing import TYPE_CHECKING, Any

from paseo_protocol import messages as m
from paseo_protocol.standin.disk import text_of
from paseo_protocol.standin.errors import RequestError
from paseo_protocol.standin.git import Checkout, Tree

if TYPE_CHECKING:
    from paseo_protocol.standin.daemon import StandIn


def checkout_error(error: RequestError) -> m.CheckoutError:
    """Returns an error in the form that replies about git carry."""
    code: Any = error.code if error.code in ("NOT_GIT_REPO", "NOT_ALLOWED") else "UNKNOWN"
    return m.CheckoutError(code=code, message=str(error))


def diff_fields(daemon: StandIn, cwd: str, compare: m.DiffCompare) -> dict[str, Any]:
    """Returns the fields that every message with a diff has. The mode `base` shows committed work only."""
    try:
        checkout = daemon.git.require(cwd)
        old, new = checkout.history[-1].tree, daemon.disk.tree(checkout.root)
        if compare.mode == "base":
            base = compare.base_ref or checkout.base
            if base not in checkout.branches:
                raise RequestError(f"Base branch not found locally or on origin: {base}")
            old, new = checkout.shared_with(base)[-1].tree, old
    except RequestError as error:
        return {"cwd": cwd, "files": [], "error": checkout_error(error)}
    return {"cwd": cwd, "files": changed_files(old, new, bool(compare.ignore_whitespace)), "error": None}


def diff_stat(daemon: StandIn, checkout: Checkout) -> m.DiffStat | None:
    """Counts the lines changed since the checkout left its base, committed or not. None if there are none."""
    files = changed_files(checkout.shared_with(checkout.base)[-1].tree, daemon.disk.tree(checkout.root))
    added, removed = sum(file.additions for file in files), sum(file.deletions for file in files)
    return m.DiffStat(additions=added, deletions=removed) if files else None


def changed_files(old: Tree, new: Tree, ignore_whitespace: bool = False) -> list[m.DiffFile]:
    """Describes each file that differs between two trees, in the order of their paths."""
    files = []
    for path in sorted(path for path in {*old, *new} if old.get(path) != new.get(path)):
        before, after = text_of(old.get(path, b"")), text_of(new.get(path, b""))
        is_binary = before is None or after is None
        hunks = [] if before is None or after is None else _hunks(before, after, ignore_whitespace)
        kinds = [line.type for hunk in hunks for line in hunk.lines]
        file = m.DiffFile(
            path=path,
            is_new=path not in old,
            is_deleted=path not in new,
            additions=kinds.count("add"),
            deletions=kinds.count("remove"),
            hunks=hunks,
            status="binary" if is_binary else "ok",
        )
        if hunks or is_binary or file.is_new or file.is_deleted:
            files.append(file)
    return files


def _hunks(before: str, after: str, ignore_whitespace: bool) -> list[m.DiffHunk]:
    old, new = _lines(before), _lines(after)
    compared = [
        ["".join(line.split()) for line in side] if ignore_whitespace else side for side in (old, new)
    ]
    hunks = []
    for group in SequenceMatcher(None, compared[0], compared[1]).get_grouped_opcodes():
        old_start, old_count, old_range = _range(group[0][1], group[-1][2])
        new_start, new_count, new_range = _range(group[0][3], group[-1][4])
        lines: list[tuple[Any, str]] = [("header", f"@@ -{old_range} +{new_range} @@")]
        for change, old_from, old_to, new_from, new_to in group:
            if change != "equal":
                lines += [("remove", line) for line in old[old_from:old_to]]
            lines += [("context" if change == "equal" else "add", line) for line in new[new_from:new_to]]
        hunks.append(
            m.DiffHunk(
                old_start=old_start,
                old_count=old_count,
                new_start=new_start,
                new_count=new_count,
                lines=[m.DiffLine(type=kind, content=line.removesuffix("\n")) for kind, line in lines],
            )
        )
    return hunks


def _lines(text: str) -> list[str]:
    """Splits at line feeds only, as git does, and keeps them, since a missing last one is a change."""
    *whole, last = text.split("\n")
    return [f"{line}\n" for line in whole] + ([last] if last else [])


def _range(start: int, end: int) -> tuple[int, int, str]:
    """Returns the first line's number, the number of lines, and both as a hunk's header spells them."""
    count = end - start
    first = start + 1 if count else start
    return first, count, str(first) if count == 1 else f"{first},{count}"
