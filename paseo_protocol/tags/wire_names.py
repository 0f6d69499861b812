"""Collects from the schemas the names of features and fields that the search for fallbacks looks for."""

from __future__ import annotations

from paseo_protocol.schema.annotations import Annotations
from paseo_protocol.schema.loading.documents import Fragment
from paseo_protocol.schema.model.protocol import Protocol
from paseo_protocol.tags.wire_reads import WireNames


def wire_names(protocol: Protocol) -> WireNames:
    """Returns the protocol's features, and its fields sorted by whether older releases lack them.

    A field that only retired releases lack is in neither group.
    """
    table = protocol.bundle.releases
    oldest = (
        next((row.version for row in table if not row.retired), None) if table and table[0].retired else None
    )
    late: dict[str, set[str]] = {}
    common = set()
    for fragment in protocol.bundle.fragments():
        for key, field in fragment.get("properties", {}).items() if "x-declares" not in fragment else ():
            if isinstance(field, Fragment) and (since := Annotations(field).since):
                if oldest is None or since > oldest:
                    late.setdefault(key, set()).add(_type_name(fragment))
            else:
                common.add(key)
    return WireNames(features=set(protocol.features), late_fields=late, common_fields=common)


def _type_name(fragment: Fragment) -> str:
    """Returns the generated class's name: for an inline object, its definition's name plus its keys."""
    return "".join(word[:1].upper() + word[1:] for word in fragment.place.names)
