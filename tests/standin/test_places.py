"""Projects, workspaces, worktrees and diffs. The error texts are those of real 0.1.102 and 0.5.0-beta.4."""

import random
import subprocess

import pytest

from paseo_protocol.standin.diffs import changed_files

pytestmark = pytest.mark.paseo_daemon("0.1.102", "0.5.0-beta.4", "latest")
UNCOMMITTED, BASE = {"mode": "uncommitted"}, {"mode": "base"}


def worktree(app, **source):
    return app.ask("workspace.create.request", source={"kind": "worktree", "cwd": "/repo", **source})


def changes(diff):
    return [(file["path"], file["additions"], file["deletions"]) for file in diff["files"]]


def test_an_agent_in_a_worktree_changes_that_worktree_alone(paseo_daemon, join):
    app, target = join(), {"mode": "branch-off", "newBranch": "Fix/It"}
    config = {"provider": "claude", "cwd": "/undeclared"}
    agent = app.ask("create_agent_request", config=config, worktree=target, initialPrompt="write a.md")[
        "agent"
    ]
    app.ask("wait_for_finish_request", agentId=agent["id"])
    (listed,) = app.ask("paseo_worktree_list_request", cwd="/undeclared")["worktrees"]
    assert (listed["worktreePath"], listed["branchName"]) == (agent["cwd"], "fix-it")
    for cwd, expected in ((agent["cwd"], [("a.md", 1, 0)]), ("/undeclared", [])):
        diff = app.ask("subscribe_checkout_diff_request", subscriptionId=cwd, cwd=cwd, compare=UNCOMMITTED)
        assert changes(diff) == expected
    (workspace,) = app.ask("fetch_workspaces_request")["entries"]
    assert (workspace["diffStat"], workspace["status"]) == ({"additions": 1, "deletions": 0}, "attention")
    archived = app.ask("paseo_worktree_archive_request", worktreePath=agent["cwd"], scope="worktree")
    assert archived["removedAgents"] == [agent["id"]]
    assert app.ask("paseo_worktree_list_request", cwd="/undeclared")["worktrees"] == []
    with pytest.raises(FileNotFoundError):
        paseo_daemon.read_file(f"{agent['cwd']}/a.md")


def test_a_commit_moves_changes_from_one_diff_to_the_other(paseo_daemon, join):
    paseo_daemon.add_folder("/repo", {"a": "1\n", "gone": "x\n"})
    app = join()
    cwd = worktree(app, worktreeSlug="w")["workspace"]["workspaceDirectory"]
    for name, compare in (("work", UNCOMMITTED), ("base", BASE)):
        app.ask("subscribe_checkout_diff_request", subscriptionId=name, cwd=cwd, compare=compare)

    def latest():
        return {diff["subscriptionId"]: changes(diff) for diff in app.drain("checkout_diff_update")}

    paseo_daemon.write_file(f"{cwd}/a", "2\n")
    paseo_daemon.write_file(f"{cwd}/gone", None)
    both = [("a", 1, 1), ("gone", 0, 1)]
    assert latest() == {"work": both}
    assert app.ask("checkout_commit_request", cwd=cwd, message="m")["success"]
    assert latest() == {"work": [], "base": both}
    assert app.ask("checkout_status_request", cwd=cwd)["aheadBehind"] == {"ahead": 1, "behind": 0}
    app.send("unsubscribe_checkout_diff_request", subscriptionId="work")
    app.drain()
    paseo_daemon.write_file(f"{cwd}/a", "3\n")
    assert latest() == {}


def test_what_a_declared_folder_lacks_is_refused(paseo_daemon, join):
    paseo_daemon.add_folder("/repo")
    paseo_daemon.add_folder("/plain", git=False)
    app = join()
    assert worktree(app, cwd="/plain")["error"] == "Create worktree requires a git repository"
    assert worktree(app, baseBranch="no")["error"] == "Base branch not found: no"
    assert worktree(app, action="checkout", refName="no")["error"] == "Unknown branch: no"
    for request in ("project.add.request", "open_project_request"):
        assert app.ask(request, cwd="/plain/no")["errorCode"] == "directory_not_found"
    diff = app.ask("subscribe_checkout_diff_request", subscriptionId="d", cwd="/plain", compare=BASE)
    assert diff["error"] == {"code": "NOT_GIT_REPO", "message": "Not a git repository: /plain"}
    refused = app.ask("paseo_worktree_archive_request", worktreePath="/repo", scope="worktree")
    assert refused["error"]["code"] == "NOT_ALLOWED"
    assert paseo_daemon.workspaces == {}


def test_a_taken_name_is_numbered_or_used_again(paseo_daemon, join):
    app = join()
    names = [worktree(app, worktreeSlug="Fix It")["workspace"]["name"] for _ in range(2)]
    assert names == ["fix-it", "fix-it" if paseo_daemon.release == "0.1.102" else "fix-it-1"]


def test_subscribers_follow_a_project_from_its_first_workspace_to_its_removal(join):
    app = join()
    app.ask("fetch_workspaces_request", subscribe={})
    workspace = app.ask("open_project_request", cwd="/work")["workspace"]
    project = workspace["projectId"]
    app.ask("workspace.title.set.request", workspaceId=workspace["id"], title=" T ")
    app.ask("project.rename.request", projectId=project, customName=" N ")
    app.ask("archive_workspace_request", workspaceId=workspace["id"])
    *upserts, removal = app.drain("workspace_update")
    names = [(each["workspace"]["name"], each["workspace"]["projectDisplayName"]) for each in upserts]
    assert names == [("work", "work"), ("T", "work"), ("T", "N")]
    assert app.ask("fetch_workspaces_request")["emptyProjects"] == [removal["emptyProject"]]
    app.ask("project.remove.request", projectId=project)
    assert app.drain("workspace_update")[0]["removedProjectId"] == project
    assert app.ask("fetch_workspaces_request")["emptyProjects"] == []


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.paseo_daemon("latest")
def test_hunks_are_those_of_git(seed, tmp_path):
    rng = random.Random(seed)
    old = [f"line {number}\n" for number in range(rng.choice([1, 40]))]
    new = [rng.choice(["", f"new {line}"]) if rng.random() < 0.1 else line for line in old] + ["end\n"]
    (tmp_path / "a").write_text("".join(old))
    (tmp_path / "b").write_text("".join(new))
    git = subprocess.run(
        ["git", "diff", "--no-index", "-U3", "a", "b"], cwd=tmp_path, capture_output=True, text=True
    )
    expected = [
        line.rpartition("@@")[0] + "@@" if line[0] == "@" else line for line in git.stdout.splitlines()[4:]
    ]
    (file,) = changed_files({"f": "".join(old).encode()}, {"f": "".join(new).encode()})
    marks = {"header": "", "context": " ", "add": "+", "remove": "-"}
    assert [marks[line.type] + line.content for hunk in file.hunks for line in hunk.lines] == expected


@pytest.mark.paseo_daemon("0.5.0-beta.4")
def test_a_restored_workspace_has_its_worktree_again(paseo_daemon, join):
    paseo_daemon.add_folder("/repo", {"a": "1\n"})
    app = join()
    id, cwd = map(worktree(app)["workspace"].get, ("id", "workspaceDirectory"))
    agent = paseo_daemon.add_agent(cwd=cwd)
    assert "is not archived" in app.ask("workspace.recovery.restore.request", workspaceId=id)["error"]
    app.ask("archive_workspace_request", workspaceId=id)
    assert app.ask("refresh_agent_request", agentId=agent.id)["code"] == "agent_refresh_failed"
    assert app.ask("workspace.recovery.restore.request", workspaceId=id)["accepted"]
    assert (list(paseo_daemon.workspaces), paseo_daemon.read_file(f"{cwd}/a")) == ([id], b"1\n")
