"""What a sleep keeps of a briefing spares a new process the reading, changes no answer, and goes with an erasure."""

import os
import shutil
from importlib import import_module

import pytest

from deltacore_cli import DeltaCore
from store_format import readings
from store_format.files import MappedFile, adopt
from store_format.store import Store
from tests.helpers import NOW
from tests.inspection.working import exchange, mended, ran

ERROR = "error: the quince client is out of date"
REPO = "/work/shop"


def session(memory, number, request="Regenerate the client for billing"):
    edit = {"action": "Edit", "args": {"file_path": f"{REPO}/src/app.py", "old_string": "a", "new_string": "b"}}
    work = [*mended("make test", ERROR, "make quince"), edit, *(ran(f"ruff check part{part}") for part in range(20))]
    events = exchange(f"{request}, step {number}", f"Step {number} is done.", *work)
    memory.ingest([event | {"repo": REPO} for event in events], episode=f"session-{number}")


@pytest.fixture(scope="module")
def slept(tmp_path_factory):
    memory = DeltaCore(tmp_path_factory.mktemp("rehearsed") / "store", create=True, now=NOW)
    memory.config_set("embedding.engine", "none")
    session(memory, 0, "Never push to main. I live in Lisbon. I love the city. Regenerate the client")
    for number in range(1, 9):
        session(memory, number)
    memory.sleep()
    return memory.path


@pytest.fixture
def store(slept, tmp_path):
    return shutil.copytree(slept, tmp_path / "store")


def files(store):
    return list(store.glob("hot/*.readings"))


def answers(store):
    memory = DeltaCore(store, now=NOW)
    check = memory.check(action="Bash", args={"command": "git push origin main"}, repo=REPO)
    return memory.brief(repo=REPO).to_dict(), memory.fix(ERROR, repo=REPO).to_dict(), check.to_dict()


def answers_afresh(store):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(readings, "_code_of", lambda _: 0)  # as after an upgrade
        return answers(store)


@pytest.fixture
def worked_out(monkeypatch):
    """The functions whose readings were not in the file."""
    names, each = set(), readings.Readings.of_each

    def noting(self, read, subjects, work_out):
        return each(self, read, subjects, lambda lacking: names.add(read.__name__) or work_out(lacking))

    monkeypatch.setattr(readings.Readings, "of_each", noting)
    monkeypatch.setattr(readings.Readings, "of_one", readings.Recording.of_one)
    return names


def test_a_new_process_briefs_from_the_file_alone(store, worked_out):
    brief = DeltaCore(store, now=NOW).brief(repo=REPO)
    assert not worked_out
    assert brief.instructions[0].text == "Never push to main."
    assert "I live in Lisbon" in [fact.text for fact in brief.facts]
    assert "make quince" in brief.errors[0].fix


def test_readings_of_other_code_are_not_used(store, worked_out):
    assert answers_afresh(store) == answers(store)
    assert {"of_turn", "done_by", "_find_remedy", "_episode"} <= worked_out


def test_a_write_after_the_sleep_shows_at_once(store):
    session(DeltaCore(store, now=NOW), 9, "Always run the linter before you commit. Regenerate the client")
    assert answers(store) == answers_afresh(store)
    assert len(answers(store)[0]["instructions"]) == 2


def test_a_sleep_with_nothing_new_keeps_the_file_and_a_later_one_replaces_it(store):
    first = files(store)
    DeltaCore(store, now=NOW).sleep()
    assert files(store) == first
    session(memory := DeltaCore(store, now=NOW), 9)
    memory.sleep(dry_run=True)
    assert files(store) == first
    memory.sleep()
    assert len(files(store)) == 1
    assert files(store) != first


@pytest.mark.parametrize("scope", ["verified-erasure", "events-only", "schemas-only"])
def test_an_erasure_takes_the_file_along(store, scope):
    assert b"Lisbon" in files(store)[0].read_bytes()
    memory = DeltaCore(store, now=NOW)
    memory.forget("Lisbon", scope=scope)
    assert not files(store)
    memory.sleep()
    assert b"Lisbon" not in files(store)[0].read_bytes()


def test_an_audit_finds_a_file_that_outlived_an_erasure(store):
    (path,), memory = files(store), DeltaCore(store, now=NOW)
    content = path.read_bytes()
    memory.forget("Lisbon")
    path.write_bytes(content)
    assert [trace.file for trace in memory.audit_erasure("Lisbon").residue] == [f"hot/{path.name}"]

    with Store(store).transaction(0) as change:
        change.set(readings=adopt(store, f"hot/{path.name}"))
        change.commit("rehearse", {})
    assert [trace.file for trace in memory.audit_erasure("Lisbon").residue] == [f"hot/{path.name}"]
    memory.sleep()
    assert not memory.audit_erasure("Lisbon").residue


def test_a_stem_in_the_file_is_no_trace_of_a_name(store):
    assert b'"citi"' in files(store)[0].read_bytes()
    assert not DeltaCore(store, now=NOW).audit_erasure("Citi").residue


@pytest.mark.parametrize("mend", [DeltaCore.sleep, lambda memory: memory.audit_check(repair=True)])
@pytest.mark.parametrize("damage", [lambda path: path.unlink(), lambda path: path.write_bytes(path.read_bytes()[::-1])])
def test_a_damaged_file_changes_no_answer_and_is_mended(store, damage, mend):
    before = answers(store)
    damage(files(store)[0])
    assert answers(store) == before
    memory = DeltaCore(store, now=NOW)
    assert not memory.audit_check().ok
    mend(memory)
    assert memory.audit_check().ok


def test_an_edit_that_keeps_the_size_changes_the_key_of_the_code(tmp_path, monkeypatch):
    (source := tmp_path / "edited" / "__init__.py").parent.mkdir()
    source.write_text("ROOM = 110")
    os.utime(source, (0, 0))
    monkeypatch.syspath_prepend(tmp_path)
    import_module("edited")
    before = readings._code.__wrapped__("edited")
    source.write_text("ROOM = 130")
    assert readings._code.__wrapped__("edited") != before


def test_a_value_that_would_not_come_back_as_it_was_is_not_kept(tmp_path):
    def words(text: str) -> list[str]:
        return text.split() if " " in text else (text,)

    recording = readings.Recording(None)
    for text in ("two words", "one"):
        recording.of_one(words, text, lambda text=text: words(text))
    file = MappedFile(tmp_path, readings.write(tmp_path, recording.encode(0)))
    assert list(readings.values(file)) == [["two", "words"]]


def test_a_file_of_another_layout_is_passed_over(tmp_path):
    file = MappedFile(tmp_path, readings.write(tmp_path, b'{"layout": 2}'))
    assert readings.Readings(file).of_one(len, "text", lambda: 4) == 4
