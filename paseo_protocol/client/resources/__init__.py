"""Helpers for what a daemon holds besides agents. `Client` imports each one when it is first used.

A daemon reports success for some requests that did nothing, such as killing a terminal that does not exist,
and ignores fields that it does not know. The helpers raise in both cases. The manual is docs/resources.md.
"""
