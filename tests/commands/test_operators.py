import pytest

NARROW = {"env": {"COLUMNS": "80"}}


def test_sql_shows_every_column_at_80_columns(memory, cli):
    memory.ingest({"id": "e1", "text": "deploy billing to staging " * 8, "action": "deploy", "outcome": "failed"})
    wide = cli("sql", "SELECT * FROM events", **NARROW).out
    (row,) = memory.sql("SELECT * FROM events")
    assert set(row) <= set(wide.replace(",", " ").replace(".", " ").split())
    assert max(map(len, wide.splitlines())) <= 80

    header, _, first, *_ = cli("sql", "SELECT id, ts, raw_text FROM events", **NARROW).out.splitlines()
    assert header.split() == ["id", "ts", "raw_text"]
    assert first.split()[:3] == ["e1", "2025-03-15T12:00:00Z", "deploy"]


def test_monitor_points_to_other_projects_but_not_from_within_a_scope(memory, cli):
    memory.ingest([{"text": "one", "project": "shop"}, {"text": "two", "project": "shop"}])
    assert "2 events in other projects: shop (2)" in cli("monitor").out
    assert memory.scoped(project="default").monitor().other_projects == {}
    assert memory.scoped(agent="bot").monitor().other_projects == {}


@pytest.mark.parametrize(
    ("key", "advice"),
    [
        ("timezone", "did you mean time.timezone?"),
        ("recal.keywords", "did you mean recall.keywords?"),
        ("consensus", "consensus.roster"),
        ("recall.banana", "`deltacore config get` lists them all"),
        ("colour", "`deltacore config get` lists them all"),
    ],
)
def test_an_unknown_setting_gets_only_a_near_suggestion(cli, key, advice):
    assert advice in cli("config", "get", key, code=2).err
