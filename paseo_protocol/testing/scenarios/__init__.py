"""The scenarios that `paseo-compat matrix` runs. docs/conformance.md describes each of them.

A scenario is a function that acts on a `Stage` and returns its observations: plain data without ids, times or
a provider's words. Some observations are *expected* of every daemon, and decide whether the scenario passes.
The others are *facts*, which may differ between releases. The tests compare them with those of real daemons.
"""

from paseo_protocol.testing.scenarios import basics, endings, managing, paging, permissions, places, restarts

SCENARIOS = {
    scenario.name: scenario
    for group in (basics, endings, permissions, paging, managing, places, restarts)
    for scenario in group.SCENARIOS
}
