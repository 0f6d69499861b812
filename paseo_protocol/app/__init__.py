"""Holds the app's state and rules, with no browser in it. `web/src/contract.ts` is its interface."""

from paseo_protocol.app.app import App

__all__ = ["App"]
