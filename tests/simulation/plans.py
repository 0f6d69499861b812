"""Describes one run as plain data, and draws such a description from a seed.

A *script* is what the agent does with a prompt, one step for each word: `|` begins a new message, `tool`
calls a tool, `permit` asks for a permission, `pause` is silent for a while, and `fail` fails the turn. The
agent says any other word.
"""

import random
from dataclasses import dataclass, replace
from itertools import count

OLD, STORING, LATEST = RELEASES = "0.1.102", "0.5.0-beta.4", "0.17.4"
HISTORIES = "whole", "without_prompts", "none"
INCIDENTS = {
    "cut": 10,
    "cut_replies": 3,
    "stop": 3,
    "kill": 3,
    "new_epoch": 2,
    "reload": 1,
    "cancel": 3,
    "archive": 1,
    "delete": 0.4,
    "prompt": 4,
    "steer": 3,
    "answer": 2,
    "open_in_app": 1,
}
"""What can happen during a run, and how often. Each is a method of `World`."""


@dataclass(frozen=True)
class Ask:
    """A call of `agents.ask`. `decides_in` is how long `decide` takes, or None for no `decide`."""

    script: str
    text: str = "go"
    at: float = 0
    if_running: str = "fail"
    decides_in: float | None = 0


@dataclass(frozen=True)
class Incident:
    """Something that happens at a time or, if `frame` is set, just before that frame would arrive."""

    kind: str
    at: float = 0
    frame: int | None = None
    down_for: float = 0
    history: str = "whole"
    text: str = "other"
    script: str = ""


@dataclass(frozen=True)
class Plan:
    """One run. `earlier` has the prompt and script of each turn that is over when the run begins."""

    release: str
    asks: tuple[Ask, ...]
    incidents: tuple[Incident, ...] = ()
    earlier: tuple[tuple[str, str], ...] = ()
    provider: str = "claude"
    has_message_ids: bool = True
    latency: float = 0.01
    pace: float = 0.1


def draw(seed):
    """Returns the plan of a seed."""
    chance = random.Random(seed)
    # Words that repeat hide text that is lost; words that never do reveal text from another turn.
    numbered = (f"w{number}." for number in count())
    release = chance.choice((OLD, *RELEASES))  # The old one has the fewest ids, and so the most traps.
    is_repetitive = chance.random() < 0.5

    def word():
        return chance.choice(("YES", "NO", "NO", "YESNO")) if is_repetitive else next(numbered)

    def script(others=("|", "|", "tool", "permit", "pause")):
        steps = [
            chance.choice(others) if chance.random() < 0.3 else word() for _ in range(chance.randint(0, 6))
        ]
        return " ".join(steps + ["fail"] * (chance.random() < 0.12))

    def text():
        return chance.choice(("go", "go", "go on", "other"))

    def ask(at):
        can_steer = release != OLD or chance.random() < 0.1
        if_running = chance.choice(("fail", "interrupt", "steer" if can_steer else "interrupt"))
        return Ask(script(), text(), at, if_running, chance.choice((0, 0, 0.3, 1000, None)))

    def moment():
        return round(chance.uniform(0, chance.choice((0.2, 0.8, 0.8, 3))), 4)

    def incident(kind):
        fields = {"frame": chance.randrange(24)} if chance.random() < 0.5 else {"at": moment()}
        if kind in ("cut", "cut_replies", "stop", "kill"):
            fields["down_for"] = chance.choice((0, 0, 0.3, 2, 8))
        if kind in ("stop", "kill"):
            fields["history"] = chance.choice(HISTORIES)
        if kind in ("prompt", "steer"):
            fields |= {"text": text(), "script": script()}
        return Incident(kind, **fields)

    kinds = chance.choices(list(INCIDENTS), list(INCIDENTS.values()), k=chance.choice((0, 1, 1, 2, 2, 3, 4)))
    earlier = [(text(), script(("|", "tool"))) for _ in range(chance.choice((0, 0, 1, 2)))]
    if chance.random() < 0.02:  # The history is longer than a page.
        earlier.append((text(), " | ".join(word() for _ in range(45))))
    return Plan(
        release=release,
        asks=(ask(0), ask(moment())) if chance.random() < 0.25 else (ask(0),),
        incidents=tuple(map(incident, kinds)),
        earlier=tuple(earlier),
        provider=chance.choice(("claude", "codex", "mock")),
        has_message_ids=chance.random() < 0.7,
        latency=chance.choice((0.001, 0.01, 0.04)),
        pace=chance.choice((0.02, 0.1, 0.1)),
    )


def simpler(plan):
    """Yields plans that each lack one part of this one."""
    for name in ("incidents", "earlier", "asks"):
        parts = getattr(plan, name)
        for n in range(len(parts)):
            yield replace(plan, **{name: parts[:n] + parts[n + 1 :]})
    for name in ("asks", "incidents"):
        parts = getattr(plan, name)
        for n, part in enumerate(parts):
            steps = part.script.split()
            for k in range(len(steps)):
                shorter = replace(part, script=" ".join(steps[:k] + steps[k + 1 :]))
                yield replace(plan, **{name: (*parts[:n], shorter, *parts[n + 1 :])})
