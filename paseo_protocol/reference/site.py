"""Renders a protocol's reference as the files of a static site. It writes nothing itself."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from importlib.resources import files
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from paseo_protocol.compat.examples import Examples
from paseo_protocol.compat.explain import example_of, names_in
from paseo_protocol.reference.changes import Changes
from paseo_protocol.reference.entries import Entries, Entry, file_stem
from paseo_protocol.reference.fields import Row, Table, Token
from paseo_protocol.report.wording import counted
from paseo_protocol.schema.annotations import ABSENT
from paseo_protocol.schema.history.releases import Releases
from paseo_protocol.schema.loading.bundle import Release
from paseo_protocol.schema.values import Json
from paseo_protocol.versions import NEXT, Version

_ASSETS = ("site.css", "site.js")
_JSON_TOKEN = re.compile(
    r'(?P<key>"(?:[^"\\]|\\.)*"(?=:))|(?P<string>"(?:[^"\\]|\\.)*")|(?P<word>[-+.\w]+)|[^"\w-]+'
)
_SUMMARY_LENGTH = 180
_NEIGHBOURS = 40


def render_site(releases: Releases, title: str) -> dict[str, bytes]:
    """Returns the content of each file of the site, by its path. The same schemas give the same bytes."""
    # A description may hold half of a surrogate pair, which UTF-8 cannot encode.
    return {path: text.encode(errors="replace") for path, text in _Site(releases, title).files()}


class _Site:
    def __init__(self, releases: Releases, title: str) -> None:
        self.releases = releases
        self.entries = Entries(releases.reader)
        self.changes = Changes(self.entries)
        self.examples = Examples()
        self.table = _release_table(releases, self.changes)
        self.release_urls = {
            str(row.version): f"release/{file_stem(str(row.version))}.html" for row in self.table
        }
        self.sections = {
            "messages": self.entries.messages,
            "types": self.entries.of_kind("type"),
            "capabilities": self.entries.of_kind("capability"),
            "features": self.entries.of_kind("feature"),
        }
        self._written: dict[Version, dict[object, Any]] = {}
        self.templates = Environment(
            loader=PackageLoader(str(__package__)),
            autoescape=True,
            undefined=StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
            auto_reload=False,
        )
        self.templates.filters |= {"summary": _summary, "json_tokens": _json_tokens, "counted": counted}
        self.templates.filters |= {"paragraphs": re.compile(r"\n\s*\n").split, "code_spans": _code_spans}
        self.templates.filters["anchor"] = lambda group: f"topic-{file_stem(group.replace(' ', '-'))}"
        self.templates.globals |= {
            "site_title": title,
            "sections": {
                name: listed for name, listed in {**self.sections, "releases": self.table}.items() if listed
            },
            "release_urls": self.release_urls,
            "partial": {str(row.version) for row in self.table if row.partial},
            "first_release": next(iter(releases.versions), None),
            "has_sides": self.entries.has_sides,
            "changes": self.changes,
            "badges": Table(self.entries).badges,
        }

    def files(self) -> Iterator[tuple[str, str]]:
        description = self.releases.bundle.root.get("description")
        yield self._page(
            "index.html", "home", "", description=description if isinstance(description, str) else None
        )
        search = []
        for section, listed in self.sections.items():
            groups = _grouped(listed)
            if listed:
                yield self._page(f"{section}.html", "listing", section, groups=groups)
            for group in groups.values():
                for index, entry in enumerate(group):
                    rows = Table(self.entries).rows(entry.schema)
                    start = max(0, min(index - _NEIGHBOURS // 2, len(group) - _NEIGHBOURS))
                    facts: dict[str, Any] = {"rows": rows, "is_only_group": len(groups) == 1}
                    facts |= {"neighbours": group[start : start + _NEIGHBOURS]}
                    yield self._page(
                        entry.url, "entry", section, entry=entry, example=self._example(entry), **facts
                    )
                    search.append(self._search_row(entry, rows))
        if self.table:
            yield self._page("releases.html", "releases", "releases")
        for older, row, newer in zip([None, *self.table], self.table, [*self.table[1:], None], strict=False):
            url = self.release_urls[str(row.version)]
            yield self._page(url, "release", "releases", release=row, older=older, newer=newer)
            search.append([str(row.version), "release", url, str(row.date or ""), []])
        # A page that is opened from a folder may load a script, but may not fetch JSON.
        yield "search-index.js", f"window.searchIndex = {json.dumps(search, separators=(',', ':'))};\n"
        for name in _ASSETS:
            yield name, (files(__package__) / "assets" / name).read_text("utf-8")

    def _page(self, url: str, template: str, section: str, **values: Any) -> tuple[str, str]:
        page = self.templates.get_template(f"{template}.html.jinja2")
        return url, page.render(values, root="../" * url.count("/"), section=section) + "\n"

    def _example(self, entry: Entry) -> list[Json]:
        """Returns one example or none, as the newest release that has the entry writes it."""
        until = entry.schema.annotations.until
        release = max((v for v in self.releases.versions if until and v < until), default=NEXT)
        if release not in self._written:
            self._written[release] = {named.identity: named for named in names_in(self.releases.at(release))}
        example = example_of(self._written[release].get(entry.named.identity, entry.named), self.examples)
        return [] if example is ABSENT else [example]

    def _search_row(self, entry: Entry, rows: list[Row]) -> list[Json]:
        is_sent = entry.named.message and self.entries.has_sides
        kind = f"{entry.named.sender} {entry.kind}" if is_sent else entry.kind
        fields = [row.label for row in rows if row.role in ("required", "optional")]
        fields += [token.text for row in rows for token in row.type if token.style == "string"]
        fields += [entry.schema.name] if entry.named.message and entry.schema.name else []
        return [entry.name, kind, entry.url, _summary(entry), list(dict.fromkeys(fields))]


def _release_table(releases: Releases, changes: Changes) -> list[Release]:
    """Returns the listed releases, and any others that an annotation names, such as `next`. Oldest first."""
    table = {version: Release(version, None, partial=False) for version in changes.in_release}
    table |= {row.version: row for row in releases.bundle.releases}
    return [table[version] for version in sorted(table)]


def _grouped(entries: list[Entry]) -> dict[str, list[Entry]]:
    groups: dict[str, list[Entry]] = {}
    for entry in entries:
        groups.setdefault(entry.group, []).append(entry)
    return groups


def _summary(entry: Entry) -> str:
    """Returns the first paragraph of an entry's description on one line, cut short if it is long."""
    text = " ".join((entry.named.description or "").strip().partition("\n\n")[0].split())
    return text if len(text) <= _SUMMARY_LENGTH else text[:_SUMMARY_LENGTH].rsplit(" ", 1)[0] + " …"


def _code_spans(text: str) -> list[Token]:
    """Splits text at the parts that stand between backticks, which is the only markup that the site knows."""
    parts = re.split(r"(?<!`)`([^`\n]+)`(?!`)", text)
    return [Token(part, "code" if index % 2 else "") for index, part in enumerate(parts)]


def _json_tokens(value: Json) -> list[Token]:
    text = json.dumps(value, indent=2, ensure_ascii=False)
    return [Token(match[0], match.lastgroup or "") for match in _JSON_TOKEN.finditer(text)]
