import pytest

NOTE = """\
---
title: Runbook
date: 2025-03-01
---
Read this first.

# Deploys

## Rolling back

```sh
# not a heading
shop rollback
```

<private>
## Keys
under the mat
</private>

Outage of 2025-04-02
--------------------
The disk filled.
"""


@pytest.fixture
def notes(tmp_path):
    (tmp_path / "notes").mkdir()
    (tmp_path / "notes" / "runbook.md").write_text(NOTE)
    return tmp_path / "notes"


def test_each_section_is_stored_under_its_headings(memory, notes):
    memory.ingest_files(notes)
    assert {event["raw_text"]: event["ts"][:10] for event in memory.export()} == {
        "Runbook\nRead this first.": "2025-03-01",
        "Runbook > Deploys > Rolling back\n```sh\n# not a heading\nshop rollback\n```": "2025-03-01",
        "Runbook > Deploys > Outage of 2025-04-02\nThe disk filled.": "2025-04-02",
    }


def test_an_edited_note_adds_only_what_has_changed(memory, notes):
    (note := notes / "plain.md").write_text("# One\nfirst\n# Two\nsecond\n")
    memory.ingest_files(note)
    note.write_text("# Zero\nnew\n" + note.read_text())
    report = memory.ingest_files(note)
    assert (report.accepted, report.duplicates, report.rejected) == (1, 2, 0)


def test_a_note_beside_events_is_read_only_when_asked_for(memory, notes):
    (notes / "events.jsonl").write_text('{"text": "deployed"}\n')
    with pytest.warns(match="passed over runbook.md"):
        assert memory.ingest_files(notes).accepted == 1
    with pytest.warns(match="passed over events.jsonl"):
        assert memory.ingest_files(notes, format="markdown").accepted == 3


def test_notes_of_one_name_stay_apart_and_a_deadline_dates_nothing(make, tmp_path):
    memory = make(now=None)
    for folder in "ab":
        (tmp_path / "notes" / folder).mkdir(parents=True)
        (tmp_path / "notes" / folder / "README.md").write_text("# Contract ends 2091-01-01\n\nRenew it.\n")
    memory.ingest_files(tmp_path / "notes")
    events = list(memory.export())
    assert [event["episode"] for event in events] == ["a/README.md", "b/README.md"]
    assert all(event["ts"] < "2091" for event in events)
    assert memory.news() == []
