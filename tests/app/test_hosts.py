"""Finding hosts, connecting to them, and what is stored of them."""

import json
import math

import pytest
from app_support import NEWEST, OLDEST, PAGE, CommandError, View, watching

from paseo_protocol import messages as m
from paseo_protocol.standin import RequestError, StandIn


def unreachable(attempts):
    async def opener(address, subprotocols):
        attempts.append(str(address))
        raise OSError("closed (1006)")

    return opener


async def test_a_hint_that_connects_keeps_localhost_untried():
    async with StandIn() as hinted, StandIn() as local, View(local=local.address) as view:
        await view.start(hinted.address)
        await view.until(lambda: view.host["isCurrent"])
        assert [host["address"] for host in view.hosts.values()] == [hinted.address]
        assert not local.received


async def test_localhost_is_tried_after_a_hint_that_fails():
    async with StandIn() as hinted, StandIn() as local, View(local=local.address) as view:
        hinted.restart(down_for=math.inf)
        await view.start(hinted.address)
        await view.until(lambda: [host["isCurrent"] for host in view.hosts.values()] == [False, True])


async def test_the_desktop_tries_no_daemon_but_its_own():
    attempts = []
    async with View(local="localhost:1", transport=unreachable(attempts)) as view:
        await view.start("rambla.localhost:6782", {"host": "app", "isSecure": False})
        await view.until(lambda: view.host["status"] == "lost")
        assert [host.entry.address.host for host in view.app._hosts] == ["rambla.localhost"]
        assert "localhost:1" not in attempts


async def test_a_localhost_that_does_not_answer_is_never_listed():
    attempts = []
    async with View(local="localhost:1", transport=unreachable(attempts)) as view:
        await view.start()
        await view.until(lambda: attempts and not [*view.app._hosts])
        assert [update["hosts"] for update in view.updates("hosts")] == [[]]
        assert not view.stored


async def test_an_unreachable_host_names_the_origin_that_it_must_allow():
    async with View(transport=unreachable([])) as view:
        await view.start()
        await view.call("addHost", address="box.test:6767", remember=False)
        await view.until(lambda: view.host["status"] == "lost")
        assert "PASEO_CORS_ORIGINS allows http://app.test" in view.host["reason"]
        assert view.host["retryAt"] > 1.7e12


async def test_a_secure_page_does_not_try_a_plain_socket():
    attempts = []
    async with View(transport=unreachable(attempts)) as view:
        await view.start(page={"host": "app.test", "isSecure": True})
        await view.call("addHost", address="box.test:6767", remember=False)
        assert view.host["status"] == "refused"
        assert "HTTPS" in view.host["reason"]
        with pytest.raises(CommandError, match="not connected"):
            await view.on_host("providers")
        assert attempts == []


@pytest.mark.parametrize("address", ["", "ftp://x", "/run/paseo.sock", "https://x.test/#offer=secret"])
async def test_text_that_is_no_address_is_refused_without_being_quoted(address):
    async with View() as view:
        await view.start()
        with pytest.raises(CommandError) as failure:
            await view.call("addHost", address=address, remember=True)
        assert "secret" not in str(failure.value)
        assert not view.hosts


@pytest.mark.parametrize("release", [OLDEST, NEWEST])
@pytest.mark.parametrize("remember", [False, True])
async def test_a_password_is_asked_for_and_is_stored_only_on_request(release, remember):
    async with StandIn(release, password="hunter2") as daemon, View() as view:
        agent = daemon.add_agent()
        await view.start(daemon.address)
        await view.call("show", timelines=[{"host": view.host["id"], "agent": agent.id}])
        await view.until(lambda: view.host["needsPassword"])
        await view.on_host("reconnect", password="wrong")
        await view.until(lambda: "refused the password" in (view.host["reason"] or ""))
        await view.on_host("reconnect", password="hunter2", remember=remember)
        await view.agrees_with(agent)
        await view.call("addHost", address=daemon.address, remember=False)
        assert (view.host["isRemembered"], view.host["isCurrent"]) == (remember, True)
        assert ("hunter2" in json.dumps(view.log)) == remember
        assert "hunter2" not in json.dumps([each for each in view.log if each["type"] != "store"])
        async with View(view.stored) as later:
            await later.start()
            await later.until(lambda: later.host["isCurrent" if remember else "needsPassword"])


@pytest.mark.parametrize("remember", [False, True])
async def test_a_pairing_link_leaves_nothing_stored_unless_it_is_remembered(remember):
    async with StandIn(relay=True) as daemon, View() as view:
        agent = daemon.add_agent()
        await view.start()
        await view.call("addHost", address=daemon.relay.link, remember=remember)
        await view.show(agent.id)
        await view.until(lambda: view.host["isCurrent"])
        await view.call("setForeground", foreground=False)
        assert len(view.stored) == (2 if remember else 0)
        await view.on_host("removeHost")
        assert (view.stored, view.hosts, view.agents) == ({}, {}, {})
        assert view.states[agent.id]["status"] == "failed"


async def test_damaged_and_later_records_are_passed_over_and_left_alone():
    async with StandIn() as daemon:
        key = daemon.address.replace(":", "-")
        stored = {
            f"rambla.host.{key}": '{"version": 2, "where": "else"}',
            "rambla.host.a": "{",
            "rambla.host.b": '{"version": 1, "address": 5}',
            "rambla.unsent.c": "[]",
            "rambla.unsent.d": json.dumps({"version": 1, "host": key, "text": None}),
            f"rambla.cache.{key}": '{"replicaCache": 2}',
        }
        async with View(stored) as view:
            await view.start(daemon.address)
            await view.until(lambda: view.host["isCurrent"])
            assert (len(view.hosts), view.unsent, view.stored) == (1, [], stored)


async def test_a_second_tab_follows_the_hosts_of_the_first():
    async with watching() as (_, _, first), View() as second:
        await second.start()
        [key] = first.keys("host")
        await second.call("storageChanged", key=key, text=first.stored[key])
        await second.until(lambda: second.host["isCurrent"])
        await second.call("storageChanged", key=key, text=None)
        assert second.hosts == {}


@pytest.mark.parametrize(
    ("release", "missing"), [(OLDEST, ["steer", "outline", "subagents", "projects"]), (NEWEST, [])]
)
async def test_an_old_host_says_what_it_lacks_and_nothing_is_imitated(release, missing):
    async with watching(release) as (_, agent, view):
        assert [each["ability"] for each in view.host["missing"]] == missing
        if missing:
            with pytest.raises(CommandError, match=r"Update the host to 0\.3\.0"):
                await view.on_host("outline", agent=agent.id)


async def test_a_host_whose_agents_cannot_be_listed_says_so_and_is_asked_again():
    def refuse(*_):
        raise RequestError("the disk is full")

    async with StandIn() as daemon, View() as view:
        usual = daemon.handlers[m.FetchAgentsRequest]
        daemon.handle(m.FetchAgentsRequest, refuse)
        await view.start(daemon.address)
        assert "The disk is full." in await view.until(lambda: view.host["reason"])
        daemon.handle(m.FetchAgentsRequest, usual)
        await view.until(lambda: view.host["isCurrent"] and not view.host["reason"])


@pytest.mark.parametrize(
    ("listen", "label", "keeps_password"),
    [("127.0.0.1:1", "Studio", True), ("127.0.0.1:1", "Office", False), ("box.test:1", "Renamed", True)],
)
async def test_a_port_that_now_leads_to_another_daemon_gets_its_name_and_no_password(
    listen, label, keeps_password
):
    offered = []

    async def opener(address, subprotocols):
        offered.append([*subprotocols])
        raise OSError

    record = {"version": 1, "address": listen, "password": "hunter2", "label": "Studio", "addedAt": 0}
    stored = {f"rambla.host.{listen.replace(':', '-')}": json.dumps(record)}
    async with View(stored, transport=opener) as view:
        await view.call("start", stored=stored, hint={"listen": listen, "label": label}, page=PAGE)
        await view.until(lambda: offered)
        assert view.host["label"] == label
        assert ["hunter2" in json.dumps(each) for each in (offered, view.stored)] == [keeps_password] * 2
