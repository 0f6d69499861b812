"""Helpers that the Zod tests share."""

from support import git


def only_install(project, *names, **renamed):
    """Leaves the project with only these packages. `zod="zod-3"` installs that release as `zod`."""
    installed = (project / "node_modules").resolve()
    (project / "node_modules").unlink()
    (project / "node_modules").mkdir()
    for name, package in ({name: name for name in names} | renamed).items():
        assert (installed / package).is_dir(), f"{package} is not installed in tests/zod/project"
        (project / "node_modules" / name).symlink_to(installed / package)


def commit(repository):
    git(repository, "add", ".")
    git(repository, "commit", "-m", "Change")
