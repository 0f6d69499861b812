"""Decides what has a page, and gives each page an address that is safe in a URL and on every file system."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from hashlib import sha256
from pathlib import PurePath

from paseo_protocol.compat.explain import Name, names_in, requests_for
from paseo_protocol.schema.loading.documents import Fragment
from paseo_protocol.schema.model.protocol import Protocol
from paseo_protocol.schema.model.schema import Schema

_PLAIN_NAME = re.compile(r"[A-Za-z0-9][\w.-]{0,79}", re.ASCII)
_WINDOWS_DEVICE = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\.|$)", re.IGNORECASE)


@dataclass(eq=False)
class Entry:
    """A message, a capability, a feature or a type, with the address of its page."""

    named: Name
    url: str
    group: str
    """The heading under which it is listed, which comes from the name of its file."""
    replies: list[Entry] = field(default_factory=list)
    requests: list[Entry] = field(default_factory=list)
    """The requests that it answers."""
    follows: list[Entry] = field(default_factory=list)
    payloads: list[Entry] = field(default_factory=list)
    """The entries of its `x-refine` payloads."""
    carrier: Entry | None = None
    """For such a payload, the entry of the message that carries it."""

    @property
    def name(self) -> str:
        """The message's type, or the name of the gate or the definition."""
        return self.named.name

    @property
    def kind(self) -> str:
        """What the entry describes, such as `capability`, `feature` or `type`."""
        return self.named.kind

    @property
    def schema(self) -> Schema:
        """The schema that the entry's page describes."""
        return self.named.schema

    @property
    def gates(self) -> tuple[str, ...]:
        """What the peer must have to be sent this message."""
        return self.schema.annotations.gates(self.named.message.sender) if self.named.message else ()

    @property
    def fragments(self) -> list[Fragment]:
        """What is written for this entry: its place in a union, if any, and then its definition."""
        links = [link for site in self.schema.sites[:1] for link in site.chain()]
        last = next((index for index, link in enumerate(links) if link.name), 0)
        return links[: last + 1] if self.named.message else links[:1]


class Entries:
    """All the entries of a protocol, linked to each other."""

    def __init__(self, protocol: Protocol) -> None:
        names = names_in(protocol)
        self.has_sides = protocol.has_frames
        """False if the schemas do not say which side sends a message."""
        if not self.has_sides:
            names = [each for each in names if not (each.message and each.sender == "daemon")]
        root = protocol.bundle.root
        if not protocol.has_frames and _is_described(root):
            title = root.get("title")
            names.append(Name(title if isinstance(title, str) else "Root", "type", None, Schema.of(root)))
        self.all = [
            Entry(each, url, _group(each)) for each, url in zip(names, self._urls(names), strict=True)
        ]
        self.all.sort(key=lambda entry: (entry.group.casefold(), entry.name.casefold(), entry.url))
        self.messages = [entry for entry in self.all if entry.named.message]
        self._definitions = {
            fragment.name: entry for entry in reversed(self.all) for fragment in entry.fragments[-1:]
        }
        self._gates = {(entry.kind, entry.name): entry for entry in self.all}
        self._link_messages(protocol)

    def of_kind(self, kind: str) -> list[Entry]:
        """Returns the capabilities, the features or the types."""
        return [entry for entry in self.all if entry.kind == kind]

    def definition(self, name: str | None) -> Entry | None:
        """Returns the entry that describes a definition, or None."""
        return None if name is None else self._definitions.get(name)

    def gate(self, name: str, *kinds: str) -> Entry | None:
        """Returns the entry of a capability or a feature, or None if the schemas do not declare it."""
        return next((self._gates[kind, name] for kind in kinds if (kind, name) in self._gates), None)

    def _urls(self, names: list[Name]) -> list[str]:
        stems = [(self._message_folder(n) if n.message else n.kind, n.name.replace(":", ".")) for n in names]
        uses = Counter((folder, stem.casefold()) for folder, stem in stems)
        repeats: Counter[tuple[str, str]] = Counter()
        urls = []
        for named, (folder, stem) in zip(names, stems, strict=True):
            if uses[folder, stem.casefold()] > 1 or not _is_plain(stem):
                repeats[folder, named.name] += 1
                stem = _distinct_stem(stem, f"{named.name} {repeats[folder, named.name]}")
            urls.append(f"{folder}/{stem}.html")
        return urls

    def _message_folder(self, named: Name) -> str:
        side = str(named.sender) if self.has_sides else "message"
        return f"{side}-frame" if named.kind == "frame" and self.has_sides else side

    def _link_messages(self, protocol: Protocol) -> None:
        by_name = defaultdict(list)
        for entry in self.messages:
            by_name[entry.name].append(entry)

        def from_other_side(entry: Entry, name: str) -> list[Entry]:
            found = [e for e in by_name[name] if not self.has_sides or e.named.sender != entry.named.sender]
            return [each for each in found if each.kind == entry.kind] or found

        for entry in self.messages:
            for name in dict.fromkeys(requests_for(protocol, entry.named)):
                for request in from_other_side(entry, name):
                    entry.requests.append(request)
                    request.replies.append(entry)
            follows = entry.schema.annotations.follows
            entry.follows = [request for name in follows for request in from_other_side(entry, name)]
            message = entry.named.message
            if message and entry.name != message.type:
                entry.carrier = next(each for each in by_name[message.type] if each.named.message is message)
                entry.carrier.payloads.append(entry)


def file_stem(name: str) -> str:
    """Returns a name as it may stand in a URL and be a file's name."""
    return name if _is_plain(name) else _distinct_stem(name, name)


def _is_described(root: Fragment) -> bool:
    """True if a document's top level is a schema of its own, and more than a holder of definitions."""
    return any(key in root for key in ("properties", "items", "oneOf", "anyOf", "allOf", "$ref", "enum"))


def _is_plain(stem: str) -> bool:
    """True if a name can be a file's name as it stands."""
    return bool(_PLAIN_NAME.fullmatch(stem)) and not _WINDOWS_DEVICE.match(stem)


def _distinct_stem(stem: str, identity: str) -> str:
    """Returns what is readable of a name, and a digest. No plain name has the `~` between them."""
    readable = "-".join(re.findall(r"[A-Za-z0-9_]+", stem))[:60] or "name"
    return f"{readable}~{sha256(identity.encode(errors='surrogatepass')).hexdigest()[:10]}"


def _group(named: Name) -> str:
    sites = named.schema.sites
    definition = next((link for site in sites[:1] for link in site.chain() if link.name), None)
    stem = PurePath((definition or named.schema).place.file).stem
    return stem.replace("_", " ").capitalize()
