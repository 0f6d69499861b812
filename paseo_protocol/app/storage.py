"""Mirrors what the page stores for the app. docs/architecture.md describes each key."""

from __future__ import annotations

import json

from paseo_protocol.app.updates import Json, Updates

HOSTS, UNSENT, CACHES = "rambla.host.", "rambla.unsent.", "rambla.cache."
_VERSION = 1


class Storage:
    """Holds the stored texts. Each thing has its own key, so that tabs do not overwrite each other."""

    def __init__(self, updates: Updates) -> None:
        self.texts: dict[str, str] = {}
        self._updates = updates

    def keys(self, prefix: str) -> list[str]:
        """Returns the keys that begin with a prefix."""
        return [key for key in self.texts if key.startswith(prefix)]

    def read(self, key: str) -> Json | None:
        """Returns the record under a key, or None if it is missing, damaged or of another version."""
        record = self._parsed(key)
        return record if record.get("version") == _VERSION else None

    def write(self, key: str, record: Json) -> None:
        """Stores a record with its version, unless a later release of the app wrote what is there."""
        version = self._parsed(key).get("version")
        if not (isinstance(version, int) and version > _VERSION):
            self.write_text(key, json.dumps({"version": _VERSION, **record}))

    def write_text(self, key: str, text: str | None) -> None:
        """Asks the page to store a text, or to remove the key if `text` is None."""
        if text != self.texts.get(key):
            self.note(key, text)
            self._updates.add("store", key=key, text=text)

    def note(self, key: str, text: str | None) -> None:
        """Records what the page now has under a key."""
        if text is None:
            self.texts.pop(key, None)
        else:
            self.texts[key] = text

    def _parsed(self, key: str) -> Json:
        try:
            record = json.loads(self.texts.get(key, ""))
        except (ValueError, RecursionError):
            return {}
        return record if isinstance(record, dict) else {}
