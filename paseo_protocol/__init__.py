"""Paseo's wire protocol for Python."""
