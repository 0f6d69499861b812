"""Help for tests. Needs the `testing` extra."""

from paseo_protocol.testing.strategies import frames

__all__ = ["frames"]
