"""Pretend git repositories. A branch is a list of commits, and a commit is a copy of all the files."""

from __future__ import annotations

import secrets
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import NamedTuple, TypeAlias

from paseo_protocol.standin.disk import Disk, absolute, upwards
from paseo_protocol.standin.errors import RequestError
from paseo_protocol.standin.runner import now

Tree: TypeAlias = dict[str, bytes]
MAIN = "main"


class Commit(NamedTuple):
    """The files of a repository at one time."""

    sha: str
    tree: Tree


@dataclass(eq=False)
class Checkout:
    """A folder in which a branch is checked out: the repository's own, or one of Paseo's worktrees."""

    root: str
    repository_root: str
    branches: dict[str, list[Commit]]
    """The repository's branches, which all of its checkouts share."""
    branch: str = MAIN
    base: str = MAIN
    created_at: str = field(default_factory=now)

    @property
    def is_worktree(self) -> bool:
        """True if Paseo made this checkout."""
        return self.root != self.repository_root

    @property
    def history(self) -> list[Commit]:
        """The commits of its branch, oldest first."""
        return self.branches[self.branch]

    def commit(self, tree: Tree) -> None:
        """Adds a commit to its branch."""
        self.history.append(Commit(secrets.token_hex(20), tree))

    def shared_with(self, branch: str) -> list[Commit]:
        """Returns the commits that its branch and another have in common."""
        pairs = zip(self.history, self.branches[branch], strict=False)
        return [ours for ours, theirs in pairs if ours is theirs]


class Git:
    """Holds every checkout by its root."""

    def __init__(self, disk: Disk, on_init: Callable[[Checkout], None]) -> None:
        self.checkouts: dict[str, Checkout] = {}
        self._disk, self._on_init = disk, on_init

    def init(self, root: str, tree: Tree, branches: Iterable[str] = ()) -> Checkout:
        """Makes a folder a repository with one commit, at which `main` and the other branches start."""
        checkout = self.checkouts[root] = Checkout(root, root, {MAIN: []})
        checkout.commit(tree)
        checkout.branches.update({name: list(checkout.history) for name in branches})
        self._on_init(checkout)
        return checkout

    def find(self, path: str) -> Checkout | None:
        """Returns the checkout that a path lies in, if any."""
        return next((self.checkouts[each] for each in upwards(path) if each in self.checkouts), None)

    def require(self, path: str) -> Checkout:
        """Returns the checkout that a path lies in. An undeclared folder becomes an empty repository."""
        if checkout := self.find(path):
            return checkout
        if self._disk.is_declared(path):
            raise RequestError(f"Not a git repository: {path}", "NOT_GIT_REPO")
        return self.init(absolute(path), {})

    def of_repository(self, checkout: Checkout) -> list[Checkout]:
        """Returns all checkouts of the same repository, sorted by their roots."""
        return [each for _, each in sorted(self.checkouts.items()) if each.branches is checkout.branches]

    def is_dirty(self, checkout: Checkout) -> bool:
        """True if the files differ from the last commit."""
        return self._disk.tree(checkout.root) != checkout.history[-1].tree
