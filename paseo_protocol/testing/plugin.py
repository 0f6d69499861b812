"""The pytest plugin. Every run of pytest loads it, so it imports the stand-in only when a test needs one."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

import pytest

from paseo_protocol.installation import installation_advice

if TYPE_CHECKING:
    from paseo_protocol.standin import StandIn


def pytest_addoption(parser: pytest.Parser) -> None:
    """Adds the option `--paseo-release`."""
    parser.getgroup("paseo").addoption(
        "--paseo-release",
        action="append",
        default=[],
        metavar="VERSION",
        help="run tests that use paseo_daemon and name no release against this one: a version, "
        "FIRST..LAST (either may be left out), 'latest' or 'all'; repeatable",
    )


def pytest_configure(config: pytest.Config) -> None:
    """Declares the marker `paseo_daemon`."""
    config.addinivalue_line(
        "markers", "paseo_daemon(*releases, **options): the releases to run against, and options of StandIn"
    )


def pytest_generate_tests(metafunc: pytest.Metafunc) -> None:
    """Repeats a test for each release that its marker names, or else that `--paseo-release` does."""
    if "paseo_release" not in metafunc.fixturenames:
        return
    marked = (marker.args for marker in metafunc.definition.iter_markers("paseo_daemon") if marker.args)
    if wanted := next(marked, None) or metafunc.config.getoption("paseo_release"):
        metafunc.parametrize("paseo_release", _releases(wanted), indirect=True)


@pytest.fixture
def paseo_release(request: pytest.FixtureRequest) -> str:
    """Returns the release that `paseo_daemon` behaves as in this test."""
    return getattr(request, "param", None) or _releases(["latest"])[0]


@pytest.fixture
def paseo_daemon(request: pytest.FixtureRequest, paseo_release: str) -> Iterator[StandIn]:
    """A stand-in daemon on a free loopback port, served by a thread of its own."""
    try:
        from paseo_protocol.standin import StandIn
    except ModuleNotFoundError as error:
        if advice := installation_advice(error):
            raise pytest.fail.Exception(f"paseo_daemon: {advice}", pytrace=False) from None
        raise

    nearest_last = reversed(list(request.node.iter_markers("paseo_daemon")))
    options = {name: value for marker in nearest_last for name, value in marker.kwargs.items()}
    with StandIn(paseo_release, **options) as daemon:
        yield daemon


def _releases(wanted: Iterable[str]) -> list[str]:
    """Expands versions, ranges, `latest` and `all` into known releases. Fails if one matches nothing."""
    from paseo_protocol.messages.tables import RELEASES
    from paseo_protocol.versions import Version

    known = [Version.parse(release.version) for release in RELEASES]
    chosen: list[Version] = []
    for text in wanted:
        first, dots, last = {"all": "..", "latest": known[-1].text}.get(text, text).partition("..")
        try:
            low = Version.parse(first) if first or not dots else known[0]
            high = Version.parse(last) if last else known[-1] if dots else low
        except ValueError as error:
            pytest.fail(f"paseo_daemon: {error}", pytrace=False)
        matching = [version for version in known if low <= version <= high]
        if not matching:
            pytest.fail(
                f"paseo_daemon: no known release is {text}; they run from {known[0]} to {known[-1]}",
                pytrace=False,
            )
        chosen += matching
    return [version.text for version in dict.fromkeys(chosen)]
