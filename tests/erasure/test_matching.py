import json

import pytest

from deltacore_cli import UsageError


@pytest.mark.parametrize(
    ("subject", "fields"),
    [
        ("alice", {"text": "ALICE's order"}),
        ("alice", {"text": "user_alice"}),
        ("alice", {"text": "ａｌｉｃｅ"}),
        ("alice", {"text": "al\u200bice"}),
        ("alice", {"text": "\x1b[1malice\x1b[0m"}),
        ("alice", {"text": "用户alice的订单"}),
        ("alice", {"result": json.dumps({"note": "from\nalice"})}),
        ("alice", {"args": {"alice": 1}}),
        ("alice", {"id": "alice-1"}),
        ("alice", {"episode": "chat/alice"}),
        ("alice", {"agent": "alice"}),
        ("alice", {"project": "alice"}),
        ("alice", {"subjects": ["bob", "alice"]}),
        ("alice", {"whatever": {"deep": ["Alice"]}}),
        ("Ann Lee", {"text": "ann_lee_96"}),
        ("ann@x.org", {"text": "/login?user=ann%40x.org"}),
        ("José", {"text": "Jose\u0301 called"}),
        ("José", {"result": json.dumps({"name": "José"})}),
        ("Ayşe Yılmaz", {"text": "AYŞE YILMAZ"}),
        ("O'Brien", {"text": "O&#39;Brien"}),
        ("alice", {"text": 'got {"note": "from\\nalice"}'}),
        ("straße", {"text": "STRASSE"}),
        ("张伟", {"text": "我和张伟吃饭"}),
        ("19122", {"args": {"zip": 19122}}),
        ("a.b(c", {"text": "a b c"}),
    ],
)
def test_what_matches(memory, subject, fields):
    memory.ingest([{"text": "x", **fields}, {"text": "other"}])
    report = memory.forget(subject, dry_run=True)
    assert report.events_matched == 1


@pytest.mark.parametrize(
    ("subject", "fields"),
    [
        ("alice", {"text": "malice and alices and alice2"}),
        ("Ann Lee", {"text": "Ann Leeds and Joann Lee and AnnLee"}),
        ("Ann Lee", {"text": "Ann", "actor": "Lee", "tags": ["Ann", "Lee"]}),
        ("andy", {"text": r"cleaned C:\Users\randy"}),
        ("Nan", {"result": "failed\nan error"}),
        ("Jose", {"text": "José"}),
        ("राम", {"text": "रामायण"}),
        ("张伟", {"text": "张三很伟大"}),
    ],
)
def test_what_does_not(memory, subject, fields):
    memory.ingest({"text": "x", **fields})
    assert memory.forget(subject).audit_result == "NO_MATCH"
    assert memory.monitor().events_total == 1


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"subject": ""},
        {"subject": " %* "},
        {"subject": "a", "alias": ""},
        {"id": ""},
        {"episode": " "},
        {"subject": "a", "scope": "most"},
    ],
)
def test_an_empty_request_is_refused(memory, options):
    memory.ingest({"text": "a"})
    with pytest.raises(UsageError):
        memory.forget(**options)
    assert memory.monitor().events_total == 1
