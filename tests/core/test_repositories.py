import shutil
import subprocess

import pytest

from deltacore_cli import DeltaCore
from deltacore_cli.core import repositories


def git(folder, *arguments):
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.com"]
    subprocess.run(["git", "-C", folder, *identity, *arguments], check=True, capture_output=True)


@pytest.fixture
def shop(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    folder = tmp_path.resolve() / "shop"
    (folder / "src" / "billing").mkdir(parents=True)
    git(folder, "init", "--initial-branch", "main")
    git(folder, "commit", "--allow-empty", "--message", "first")
    return folder


def add_worktree(shop, place):
    git(shop, "worktree", "add", "-b", "refunds", place)
    return (shop / place).resolve()


def recalled(memory, **options):
    return sorted(result.text for result in memory.query(**options).results)


@pytest.mark.parametrize("place", ["../shop-refunds", ".worktrees/refunds", ".claude/worktrees/refunds"])
def test_a_worktree_is_of_its_main_checkout_even_when_it_is_gone(shop, place):
    worktree = add_worktree(shop, place)
    assert (repositories.containing(str(worktree)), repositories.branch(str(worktree))) == (str(shop), "refunds")
    git(shop, "worktree", "remove", worktree)
    assert repositories.containing(str(worktree / "src"), "refunds") == str(shop)


def test_a_subfolder_is_of_its_repository_and_a_home_folder_of_none(shop):
    assert repositories.containing(str(shop / "src" / "billing")) == str(shop)
    assert [repositories.containing(folder) for folder in ("/home/nobody-here", "C:\\Users\\a", "shop")] == [None] * 3


def test_a_folder_that_is_gone_joins_the_known_repository_that_it_lay_in(memory):
    memory.ingest({"text": "at the top", "repo": "/gone/shop", "branch": "main"})
    memory.ingest({"text": "further in", "repo": "/gone/shop/src", "branch": "main"})
    assert recalled(memory, repo="shop") == recalled(memory, repo="/gone/shop/docs") == ["at the top", "further in"]


def test_a_query_keeps_to_a_repository_only_when_asked(memory, shop):
    memory.ingest(
        [
            {"text": "here", "repo": str(shop), "branch": "main"},
            {"text": "namesake", "repo": "/elsewhere/shop"},
            {"text": "other", "repo": "blog"},
            {"text": "general"},
        ]
    )
    assert len(recalled(memory)) == 4
    assert recalled(memory, repo="shop") == ["here", "namesake"]
    assert recalled(memory, repo=str(shop / "src")) == ["here"]
    assert recalled(memory, repo=str(add_worktree(shop, "../w")), include_general=True) == ["general", "here"]


def test_an_export_keeps_the_repository(make, shop):
    first, second = make(), make()
    first.ingest({"text": "here", "repo": str(shop), "branch": "main"})
    second.ingest(first.export())
    shutil.rmtree(shop)
    assert [(result.repo, result.branch) for result in second.query(repo=str(shop)).results] == [("shop", "main")]
    assert first.ingest(second.export()).duplicates == 1


def test_a_worktree_uses_the_store_of_its_main_checkout(shop, monkeypatch):
    monkeypatch.chdir(add_worktree(shop, "../shop-refunds"))
    assert DeltaCore(create=True).path == shop / ".deltacore"
    assert DeltaCore().path == shop / ".deltacore"


def test_an_event_may_give_any_folder_of_its_repository(memory, shop):
    memory.ingest({"repo": str(shop / "src"), "text": "inside"})
    assert [event["repo_path"] for event in memory.export()] == [str(shop)]


def test_an_open_episode_keeps_to_its_repository(memory):
    memory.ingest({"text": "npm test", "outcome": "failed", "repo": "shop"})
    memory.ingest([{"text": text, "outcome": "ok", "repo": "blog"} for text in ("rm -rf node_modules", "npm test")])
    assert [memory.check("npm test", repo=repo).verdict for repo in ("shop", "blog")] == ["caution", "allowed"]
    assert not memory.query(repo="shop").results[0].resolved_by


def test_a_removed_worktree_of_codex_is_of_the_repository_of_its_name(memory):
    memory.ingest({"text": "there", "repo": repositories.containing("/home/a/.codex/worktrees/ab12/shop/src")})
    assert recalled(memory, repo="/code/shop") == ["there"]


@pytest.mark.parametrize(
    ("theirs", "shared"), [("https://ann@example.com/acme/shop", True), ("git@example.com:other/shop.git", False)]
)
def test_clones_of_one_origin_are_one_repository_under_any_name(memory, shop, theirs, shared):
    second = shop.with_name("second")
    git(shop, "remote", "add", "origin", "git@example.com:acme/shop.git")
    git(shop, "clone", shop, second)
    memory.ingest({"text": "first", "repo": str(shop)})
    assert recalled(memory, repo=str(second)) == ["first"]
    git(second, "remote", "set-url", "origin", theirs)
    memory.ingest({"text": "second", "repo": str(second)})
    assert recalled(memory, repo=str(second)) == ["first"] * shared + ["second"]


def test_checkouts_that_are_gone_are_one_repository_once_they_have_shown_the_same_files(memory):
    def read(top, name):
        memory.ingest({"action": "Read", "args": {"file_path": f"{top}/src/{name}"}, "repo": top})

    memory.ingest({"actor": "user", "text": "Never push to main.", "repo": "/ann/shop"})
    for name, is_told in (("cart.py", False), ("tax.py", True)):
        read("/ann/shop", name)
        read("/bob/shop", name)
        assert bool(memory.brief(repo="/bob/shop").instructions) is is_told
