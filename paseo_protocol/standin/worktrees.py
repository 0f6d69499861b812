"""Makes Paseo's worktrees of a pretend repository, and names them and their branches as a daemon does."""

from __future__ import annotations

import hashlib
import re
from collections.abc import Container
from itertools import chain, count
from typing import TYPE_CHECKING
from uuid import uuid4

from paseo_protocol import messages as m
from paseo_protocol.standin.disk import PASEO_HOME
from paseo_protocol.standin.errors import RequestError
from paseo_protocol.standin.git import MAIN, Checkout

if TYPE_CHECKING:
    from paseo_protocol.standin.daemon import StandIn


def repository_at(daemon: StandIn, cwd: str) -> Checkout:
    """Returns the checkout at a path, or raises the error that a request about worktrees gets."""
    try:
        return daemon.git.require(cwd)
    except RequestError:
        raise RequestError("Create worktree requires a git repository") from None


def worktrees_folder(checkout: Checkout) -> str:
    """Returns the folder that holds the worktrees of a checkout's repository."""
    digest = hashlib.sha256(ascii(checkout.repository_root).encode()).hexdigest()
    return f"{PASEO_HOME}/worktrees/{digest[:8]}"


def slug_of(name: str) -> str:
    """Returns a name in lower case, with a hyphen for each run of anything but letters and digits."""
    return re.sub(r"[^a-z0-9]+", "-", name.lower()).strip("-")


def make_worktree(daemon: StandIn, cwd: str, wanted: m.WorktreeWorkspaceSource) -> str:
    """Makes a worktree of the repository at `cwd`, and returns its root.

    From 0.2.0, a folder or branch whose name is taken gets a number. Before that, the folder is used again.
    """
    origin, numbers_names = repository_at(daemon, cwd), daemon.behaviour.since("0.2.0")
    if wanted.checkout_source or wanted.github_pr_number:
        raise RequestError("The stand-in daemon has no forge, so it cannot check out a pull request")
    branches, checks_out = origin.branches, wanted.action == "checkout"
    name = wanted.worktree_slug or (wanted.ref_name if checks_out else wanted.branch_name)
    slug = slug_of(name or "") or f"worktree-{uuid4().hex[:6]}"
    root = f"{worktrees_folder(origin)}/{slug}"
    if root in daemon.git.checkouts and not numbers_names:
        return root
    if checks_out:
        branch = start = wanted.ref_name or ""
        if branch not in branches:
            raise RequestError(f"Unknown branch: {branch}")
        if any(each.branch == branch for each in daemon.git.of_repository(origin)):
            if not numbers_names:
                raise RequestError(f"Branch already checked out: {branch}")
            branch = _unused(branch, branches)
    else:
        start = wanted.ref_name or wanted.base_branch or MAIN
        if start not in branches:
            raise RequestError(f"Base branch not found: {start}")
        # COMPAT(worktreeBranch): added in v0.2.0, remove after 2027-06-26 once the schemas require the field.
        branch = _unused(wanted.branch_name or slug, branches)
    root = _unused(root, daemon.git.checkouts)
    history = branches.setdefault(branch, list(branches[start]))
    base = MAIN if checks_out else start
    daemon.git.checkouts[root] = Checkout(root, origin.repository_root, branches, branch, base)
    daemon.disk.declare(root, history[-1].tree)
    return root


def _unused(name: str, taken: Container[str]) -> str:
    names = chain([name], (f"{name}-{number}" for number in count(1)))
    return next(each for each in names if each not in taken)
