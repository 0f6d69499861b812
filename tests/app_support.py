"""A view for the app's tests: it applies updates as the real one must, and keeps what is stored."""

import asyncio
import json
from contextlib import asynccontextmanager
from itertools import count

from paseo_protocol import messages as m
from paseo_protocol.app import App
from paseo_protocol.app.context import Timing
from paseo_protocol.client import Backoff
from paseo_protocol.client.websocket import open_websocket
from paseo_protocol.standin import StandIn

OLDEST, NEWEST = "0.1.65-beta.3", "0.17.4"
QUICK = Timing(Backoff(0.005, 0.02), patience=5, heartbeat=15, doubt=0.05, give_up=5, settle=0.01)
PAGE = {"host": "app.test", "isSecure": False}


class CommandError(Exception):
    pass


class View:
    def __init__(self, stored=None, *, local=None, timing=QUICK, transport=open_websocket, **options):
        self.app = App(self.apply, transport=transport, local=local, timing=timing, **options)
        self.stored = dict(stored or {})
        self.log, self.hosts, self.rows, self.states, self.unsent = [], {}, {}, {}, []
        self.lists = {"projects": {}, "workspaces": {}, "agents": {}}
        self.agents = self.lists["agents"]
        self._ids, self._calls, self._news = count(), {}, asyncio.Event()

    @property
    def host(self):
        return next(iter(self.hosts.values()), {})

    def apply(self, batch):
        for update in json.loads(json.dumps(batch, allow_nan=False)):
            self.log.append(update)
            match update["type"]:
                case "hosts":
                    self.hosts = {host["id"]: host for host in update["hosts"]}
                case "projects" | "workspaces" | "agents" as kind:
                    self.lists[kind] |= {each["id"]: each for each in update["changed"]}
                    for key in update["removed"]:
                        del self.lists[kind][key]
                case "rows":
                    self._edit(self.rows.setdefault(_key(update["timeline"]), []), update["edits"])
                case "timeline":
                    self.states[_key(update["timeline"])] = update["state"]
                case "unsent":
                    self.unsent = update["prompts"]
                case "store" if update["text"] is None:
                    self.stored.pop(update["key"], None)
                case "store":
                    self.stored[update["key"]] = update["text"]
                case "result":
                    self._calls.pop(update["id"]).set_result(update["value"])
                case "failure":
                    self._calls.pop(update["id"]).set_exception(CommandError(update["message"]))
        self._news.set()

    def _edit(self, rows, edits):
        for edit in json.loads(json.dumps(edits)):
            match edit["edit"]:
                case "insert":
                    assert edit["position"] <= len(rows)
                    rows.insert(edit["position"], edit["row"])
                case "update":
                    assert rows[edit["position"]]["id"] == edit["row"]["id"]
                    rows[edit["position"]] = edit["row"]
                case "append":
                    rows[edit["position"]]["item"]["text"] += edit["text"]
                case "remove":
                    del rows[edit["position"]]
                case "clear":
                    rows.clear()

    def call(self, name, **arguments):
        self._calls[key := next(self._ids)] = result = asyncio.get_running_loop().create_future()
        self.app.handle({"id": key, "name": name, "arguments": arguments})
        return result

    def on_host(self, name, **arguments):
        return self.call(name, host=self.host["id"], **arguments)

    def start(self, address=None, page=PAGE):
        hint = address and {"listen": address, "useTls": False}
        return self.call("start", stored=dict(self.stored), hint=hint, page=page)

    async def show(self, agent_id):
        await self.call("show", timelines=[{"host": self.host["id"], "agent": agent_id}])
        await self.until(lambda: self.states[agent_id]["status"] == "current")

    def send(self, agent_id, text, if_running="interrupt", pictures=()):
        return self.on_host("send", agent=agent_id, text=text, pictures=[*pictures], ifRunning=if_running)

    async def until(self, condition, seconds=10):
        async with asyncio.timeout(seconds):
            while not (result := condition()):
                self._news.clear()
                timer = asyncio.get_running_loop().call_later(0.01, self._news.set)
                await self._news.wait()
                timer.cancel()
        return result

    def updates(self, kind):
        return [update for update in self.log if update["type"] == kind]

    def keys(self, prefix):
        return [key for key in self.stored if key.startswith(f"rambla.{prefix}.")]

    def texts(self, key):
        return [(row["item"]["type"], row["item"].get("text"), "isPending" in row) for row in self.rows[key]]

    async def agrees_with(self, agent):
        """Waits until the rows that the edits give are the daemon's."""
        try:
            await self.until(
                lambda: (
                    self.states[agent.id]["status"] == "current" and self.texts(agent.id) == texts_of(agent)
                )
            )
        except TimeoutError:
            raise AssertionError((self.states[agent.id], self.texts(agent.id), texts_of(agent))) from None

    async def __aenter__(self):
        return self

    async def __aexit__(self, *_):
        await self.app.close()


def _key(timeline):
    return timeline.get("subagent", timeline["agent"])


def texts_of(agent):
    page = agent.store.page(m.FetchAgentTimelineRequest(agent_id=agent.id, limit=0))
    return [(entry.item.type, getattr(entry.item, "text", None), False) for entry in page.entries]


def prompts_sent(daemon):
    return [each.text for each in daemon.received if isinstance(each, m.SendAgentMessageRequest)]


@asynccontextmanager
async def watching(release=NEWEST, **options):
    """Gives a stand-in, an agent of it, and a view that has the agent on screen."""
    async with StandIn(release) as daemon, View(**options) as view:
        agent = daemon.add_agent(title="Demo")
        await view.start(daemon.address)
        await view.until(lambda: view.host["isCurrent"])
        await view.show(agent.id)
        yield daemon, agent, view
