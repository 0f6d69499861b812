"""Builds the web app, and serves it and WebSocket connections over HTTP."""
