"""Reads and changes a daemon's settings, as `client.settings`."""

from __future__ import annotations

from paseo_protocol import messages as m
from paseo_protocol.client.resources.common import Resource

# COMPAT(settingsFields): added in v0.5.0, remove after 2027-06-25 once daemon floor >= v0.5.0.
# No feature announces these, and an older daemon reports success without acting on them.
_FIRST_RELEASES = {"browserTools": "0.1.104", "plugins": "0.5.0-beta.4", "pluginsEnabled": "0.5.0-beta.4"}


class Settings(Resource):
    """Manages the settings that a daemon can change while it runs. They may hold secrets."""

    async def get(self) -> m.DaemonConfig:
        """Returns the daemon's settings. A provider's environment in them can hold API keys."""
        return (await self._client.request(m.GetDaemonConfigRequest(), resend=True)).payload.config

    async def update(self, changes: m.DaemonConfigPatch) -> m.DaemonConfig:
        """Changes the settings that are given, and returns all settings as they then are."""
        for key in sorted(_FIRST_RELEASES.keys() & changes.model_dump().keys()):
            await self._require(_FIRST_RELEASES[key], f"the setting {key}")
        return (await self._client.request(m.SetDaemonConfigRequest(config=changes))).payload.config

    async def reload(self) -> m.DaemonConfigReloadResponsePayload:
        """Makes the daemon read its `config.json` again. The result says which changes need a restart."""
        return (await self._client.request(m.DaemonConfigReloadRequest())).payload
