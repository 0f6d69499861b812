"""The list of agents, as pages and updates change it."""

from core_support import Host
from timelines import parsed, snapshot

from paseo_protocol import messages as m
from paseo_protocol.client.core.directory import Directory, page_request

CHECKOUT = {"cwd": "/p", "isGit": False, "isPaseoOwnedWorktree": False}
CHECKOUT |= dict.fromkeys(["currentBranch", "remoteUrl", "mainRepoRoot"])
PROJECT = {"projectKey": "p", "projectName": "p", "checkout": CHECKOUT}


def page(ids, mode=None, removed=""):
    entries = [{"agent": snapshot(id=id).model_dump(), "project": PROJECT} for id in ids]
    reply = {"requestId": "r", "entries": entries}
    reply["pageInfo"] = {"nextCursor": None, "prevCursor": None, "hasMore": False}
    if mode:
        removals = [{"id": id, "seq": 7} for id in removed]
        reply["sync"] = {"generation": "g", "headSeq": 7, "mode": mode, "removals": removals}
    return parsed(m.FetchAgentsResponsePayload, reply)


def test_a_first_page_replaces_the_list_and_later_pages_add_to_it():
    directory = Directory(None)
    assert not directory.is_loaded
    for first in page("a"), page("a", "snapshot"):
        directory.start(first)
        directory.add(page("b"))
        assert (list(directory.agents), directory.is_loaded) == (["a", "b"], True)
        directory.add(page("c"))


def test_after_a_reconnect_only_the_changes_are_asked_for_and_applied():
    directory = Directory(None)
    directory.start(page("ab", "snapshot"))
    request = directory.request(Host().connect("directorySync").session.daemon)
    assert request.sync == m.SyncCursor(generation="g", after_seq=7)
    directory.start(page("c", "changes", removed="az"))
    assert list(directory.agents) == ["b", "c"]


def test_updates_add_replace_and_remove_agents():
    directory = Directory(None)
    directory.start(page("ab"))
    for id in "bc":
        directory.update(m.AgentUpsert(agent=snapshot(id=id, title="new")))
    for id in "az":
        directory.update(m.AgentRemoval(agent_id=id))
    assert {id: agent.title for id, agent in directory.agents.items()} == {"b": "new", "c": "new"}


def pushed(status, second, **fields):
    return m.AgentUpsert(
        agent=snapshot(status=status, updatedAt=f"2026-01-01T00:00:0{second}.000Z", **fields)
    )


def test_an_update_that_a_later_one_has_overtaken_is_ignored():
    directory = Directory(None)
    directory.start(page(""))
    applied = [directory.update(pushed(*push)) for push in [("idle", 1), ("running", 2), ("idle", 1)]]
    assert (applied, directory.agents["a"].status) == ([True, True, False], "running")
    assert directory.update(pushed("idle", 2))
    assert directory.update(pushed("closed", 1, archivedAt="2026-01-01T00:00:01.000Z"))


def test_an_agents_time_may_go_back_after_a_reconnect():
    directory = Directory(None)
    directory.update(pushed("running", 2))
    directory.start(page("a"))
    directory.update(pushed("error", 1))
    assert directory.agents["a"].status == "error"


def test_archived_workspaces_are_left_out_unless_the_filter_asks_for_archived_agents():
    filters = [None, m.AgentFilter(), m.AgentFilter(include_archived=True)]
    assert [page_request(filter, None).scope for filter in filters] == ["active", "active", None]
    assert page_request(None, None, active=False).scope is None
