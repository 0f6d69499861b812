"""Builds the web app from pinned packages, into the user's cache. See docs/hosting-the-app.md."""

from paseo_protocol.hosting.build.bundle import built_app
from paseo_protocol.hosting.build.copying import check_destination, copy_app

__all__ = ["built_app", "check_destination", "copy_app"]
