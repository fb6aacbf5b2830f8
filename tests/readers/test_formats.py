"""Input as people produce it gives the clean file's result, and a bad line costs only itself."""

import csv
import gzip
import io
import json
import os
import sys
import threading
import tracemalloc

import pytest
from hypothesis import given
from hypothesis import strategies as st

from deltacore_cli.readers import json_reader, table_reader
from deltacore_cli.readers.lines import pieces
from deltacore_cli.readers.source import IdleError
from tests.helpers import jsonl, texts

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

EVENTS = [
    {"id": "a", "ts": "2025-03-01T09:00:00Z", "text": 'café, "closed" {early}', "reward": 0.5, "args": {"n": [1]}},
    {"id": "b", "ts": "2025-03-13T21:30:00Z", "text": "数据库\nrestarted \\", "reward": -1, "args": {"to": {"x": 1}}},
]
CLEAN = "".join(json.dumps(event, ensure_ascii=False) + "\n" for event in EVENTS)


def table(delimiter):
    file = io.StringIO()
    writer = csv.DictWriter(file, EVENTS[0], delimiter=delimiter)
    writer.writeheader()
    writer.writerows(event | {"args": json.dumps(event["args"])} for event in EVENTS)
    return file.getvalue()


SPELLINGS = {
    "byte order mark": CLEAN.encode("utf-8-sig"),
    "joined files": b"".join(line.encode("utf-8-sig") for line in CLEAN.splitlines(keepends=True)),
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "UTF-16": CLEAN.encode("utf-16"),
    "UTF-16 without a mark": CLEAN.encode("utf-16-be"),
    "UTF-32": CLEAN.encode("utf-32"),
    "blank lines": "\n \n" + CLEAN.replace("\n", "\n\n"),
    "no last newline": CLEAN.rstrip(),
    "no newline at all": CLEAN.replace("\n", ""),
    "trailing commas": CLEAN.replace("\n", ",\n"),
    "array": json.dumps(EVENTS),
    "array, an object a line": "[\n" + ",\n".join(map(json.dumps, EVENTS)) + "\n]\n",
    "pretty array": json.dumps(EVENTS, indent=2),
    "pretty objects": "\n".join(json.dumps(event, indent="\t") for event in EVENTS),
    "unindented objects": "\n".join(json.dumps(event, indent=0) for event in EVENTS),
    "wrapped array": json.dumps({"events": EVENTS}, indent=2),
    "wrapped with a count": json.dumps({"count": 2, "Events": EVENTS, "next": None}),
    "wrapped, an object a line": '{"events": [\n' + ",\n".join(map(json.dumps, EVENTS)) + "\n]}",
    "code fence": f"```json\n{json.dumps(EVENTS, indent=2)}\n```\n",
    "comments": "# id, text\n" + CLEAN.replace("\n", ' // a "note" {\n'),
    "joined gzip files": b"".join(gzip.compress(line.encode()) + b"\0" for line in CLEAN.splitlines(keepends=True)),
    "gzip": gzip.compress(CLEAN.encode()),
    "zstd": b"".join(zstd.compress(line.encode()) for line in CLEAN.splitlines(keepends=True)),
    "gzipped UTF-16": gzip.compress(CLEAN.encode("utf-16")),
    "other case": jsonl({name.upper(): value for name, value in event.items()} for event in EVENTS),
    "numbers as strings": jsonl(event | {"reward": str(event["reward"])} for event in EVENTS),
    "nulls and blanks": jsonl(event | {"actor": None, "entity": " "} for event in EVENTS),
    "CSV": table(","),
    "TSV": table("\t"),
    "CSV from a spreadsheet": ("sep=;\r\n" + table(";").replace("0.5", "0,5") + ";;;;\r\n").encode("utf-8-sig"),
}


def feed(memory, content, **options):
    return memory.ingest_files(io.BytesIO(content.encode() if isinstance(content, str) else content), **options)


@pytest.mark.parametrize("name", SPELLINGS)
def test_each_spelling_gives_the_clean_result(make, name):
    clean, other = make(), make()
    feed(clean, CLEAN)
    report = feed(other, SPELLINGS[name])
    assert (report.accepted, report.refusals) == (2, [])
    assert list(other.export()) == list(clean.export())


@pytest.mark.parametrize(
    ("bad", "cause"),
    [
        (b'{"text": "cut sho', "not valid JSON"),
        (b'{"text": "cut", ', "not valid JSON"),
        (b'{"text": "cut", "args": {"a": [', "not valid JSON"),
        (b"{", "not valid JSON"),
        (b"{'text': 'python'}", "not valid JSON"),
        (b'{"text": "cut", "args":', "not valid JSON"),
        (b'{"text": "a", "args" {"text": "inner"}}', "not valid JSON"),
        (b"/* a note */", "comment"),
        (b"plain words", "--format text"),
        (b"[INFO] a log line", "--format text"),
        (b"[1, 2, 3]", "not a JSON object"),
        (b'{"text": "caf\xe9"}', "--encoding"),
        (b'{"text": "half \\ud83d"}', "surrogate"),
        (b'{"text": "a", "text": "b"}', "twice"),
        (b'{"text": "a", "reward": NaN}', "NaN"),
        (b'{"text": "a", "reward": 1e999}', "finite"),
        (b'{"text": "a", "reward": "1,234"}', "ambiguous"),
        (b'{"text": "a", "confidence": 2}', "from 0 to 1"),
        (b'{"text": "a", "exit_code": 1.5}', "whole number"),
        (b'{"text": [1]}', "must be text"),
        (b'{"remark": "a"}', "neither raw_text"),
        (b'{"text": "a", "meta": ' + b"[" * 70 + b"]" * 70 + b"}", "nested"),
        (b'{"text": "a", "meta": ' + b"[" * 50_000 + b"]" * 50_000 + b"}", "nested"),
        (b'{"type": "reward", "episode": "none", "reward": 1}', "no episode"),
    ],
    ids=lambda value: str(value)[:40],
)
def test_a_bad_line_is_refused_by_number_and_its_neighbours_are_kept(memory, bad, cause):
    report = feed(memory, b'{"text": "before"}\n\n' + bad + b'\n{"text": "after"}\n')
    assert [refusal.line for refusal in report.refusals] == [3]
    assert cause in report.refusals[0].error
    assert texts(memory) == ["before", "after"]


@pytest.mark.parametrize("indent", [None, 2])
def test_a_bad_element_of_an_array_costs_only_itself(memory, indent):
    report = feed(memory, json.dumps([{"text": "a"}, "b, {c}", 5, {"n": 1}, [1], {"text": "d"}], indent=indent))
    assert (report.rejected, texts(memory)) == (4, ["a", "d"])


def test_a_pretty_object_that_never_closes_costs_only_itself(memory):
    report = feed(memory, '{\n  "text": "a"\n}\n{\n  "text": "b",\n{\n  "text": "c"\n}\n')
    assert ([refusal.line for refusal in report.refusals], texts(memory)) == ([4], ["a", "c"])


class Pipe(io.RawIOBase):
    """It gives a chunk at each read. An empty one is a wait, which makes a tick between lines."""

    def __init__(self, chunks):
        self.chunks, self.left, self.last = iter(chunks), io.BytesIO(), ""

    def readable(self):
        return True

    def readinto(self, buffer):
        while not (size := self.left.readinto(buffer)) and (chunk := next(self.chunks, None)) is not None:
            if not chunk and self.last.endswith("\n"):
                raise IdleError
            self.left, self.last = io.BytesIO(chunk.encode()), chunk or self.last
        return size


def scanned(chunks, limit=1000, reader=json_reader):
    """The text of each record, or the line of its refusal."""
    records = reader.read(pieces(io.TextIOWrapper(io.BufferedReader(Pipe(chunks))), limit), limit)
    return [value["text"] if isinstance(value, dict) else line for line, value, _ in records]


@pytest.mark.parametrize("cut", ['"n":1,', '"n":1', '"n":', '"n":[', '"n":[1,', '"n":{', '"n":"x', '"n":[{"m":'])
@pytest.mark.parametrize(
    "layout",
    [
        '{"text":"a",CUT\n{"text":"b"}\n{"text":"c"}',
        '{"text":"a",CUT\n {"text":"b"}\n {"text":"c"}',
        '[{"text":"a",CUT\n {"text":"b"},\n {"text":"c"}]',
        '{"text":"a",\n  CUT\n{\n  "text":"b"\n}\n{\n  "text":"c"\n}',
    ],
)
def test_a_record_cut_anywhere_keeps_its_neighbours(layout, cut):
    assert scanned([layout.replace("CUT", cut)]) == [1, "b", "c"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ('{"text":"outer","result":[\n{"x":1},\n{"x":2}\n]}', ["outer"]),
        ('{"text":"outer","result":\n{"text":"inner"}\n}', ["outer"]),
        ('[{"text":"a","n":1, {"text":"b"}, {"text":"c"}]\n{"text":"d"}', [1, "d"]),
        ('{"user": "ann", "events": [\n{"text":"a"},\n{"text":"b"\n{"text":"c"}\n]}', [1]),
        ('{"a":[\n{"b":[\n{"text":"c"}\n', [1, 2, "c"]),
        ('{\n "result": [\n  {"text":"x"}\n  {"text":"y"}\n ]\n}\n{"text":"b"}', [1, "b"]),
        ('[{"a":[\n' + '{"text":"b"},\n' * 200 + "]", [1, *"b" * 200]),
        ('{"text":"an event","data":[{"text":"inner"}]}', ["an event"]),
    ],
    ids=lambda value: str(value)[:30],
)
def test_members_are_told_from_neighbours(text, expected):
    assert scanned([text]) == expected


def test_many_cut_lines_are_each_read_at_most_twice():
    assert scanned(['{"a":[\n' * 20_000], limit=1 << 22) == list(range(1, 20_001))


def test_a_broken_document_says_which_lines_it_cost(memory):
    report = feed(memory, '{\n  "text": "a"\n  "args": {\n    "text": "inner"\n  }\n}\n{"text": "b"}')
    assert "at line 3, column 3; lines 1 to 6 were not read" in report.refusals[0].error
    assert (report.rejected, texts(memory)) == (1, ["b"])


@pytest.mark.parametrize("padding", range(4))
def test_an_oversized_element_ends_where_its_strings_say(padding):
    large = {"text": "x" * padding + '\\"}]' * 200, "args": {"a": [{"text": "inner"}]}}
    assert scanned([json.dumps([{"text": "a"}, large, {"text": "b"}])], limit=100) == ["a", 1, "b"]


@pytest.mark.parametrize("compress", [gzip.compress, zstd.compress])
def test_a_compressed_pipe_is_stored_as_it_comes(memory, compress):
    ours, theirs = os.pipe()
    os.write(theirs, compress(b'{"text": "a"}\n'))
    with os.fdopen(ours, "rb") as pipe:
        assert memory.ingest_files(pipe, on_ack=lambda _: os.close(theirs)).accepted == 1


def test_a_wrapper_gives_its_scope_to_events_that_lack_one(memory):
    feed(memory, json.dumps({"session": "s", "events": [{"text": "a"}, {"text": "b", "episode": "own"}]}))
    assert [event["episode"] for event in memory.export()] == ["s", "own"]


def test_a_slow_writer_of_good_records_is_waited_for():
    wait = [""] * 20
    assert scanned(['{"text":"a",\n', *wait, '"r":[\n{"x":1},\n', *wait, '{"x":2}', *wait, "\n]}"]) == ["a"]
    rows = ['id,text\n1,"a\nb\n', *wait, "c, d\ne", *wait * 9, '"\n']
    assert scanned(rows, reader=table_reader) == ["a\nb\nc, d\ne"]


def test_a_file_that_is_stopped_midway_has_no_cut_line(memory, tmp_path):
    path, stop = tmp_path / "rows.csv", threading.Event()
    path.write_text("id,text\n" + "".join(f'{n},"{"x" * 500}\n{"y" * 500}"\n' for n in range(1000)))
    report = memory.ingest_files(path, stop=stop, on_ack=lambda _: stop.set())
    assert 0 < report.accepted < 1000
    assert (report.refusals, set(map(len, texts(memory)))) == ([], {1001})


def test_a_full_pipe_that_is_stopped_reports_its_cut_line(memory):
    (ours, theirs), stop = os.pipe(), threading.Event()
    os.set_blocking(theirs, False)
    os.write(theirs, (b"x" * 999 + b"\n") * 40 + b"cut")
    stop.set()
    with os.fdopen(ours, "rb") as pipe, os.fdopen(theirs, "wb"):
        report = memory.ingest_files(pipe, format="text", stop=stop)
    assert (report.accepted, [refusal.line for refusal in report.refusals]) == (40, [41])


def test_input_that_is_cut_short_says_so(make):
    assert "never closes" in feed(make(), '[{"text": "a"},').refusals[0].error
    report = feed(make(), gzip.compress(jsonl({"text": f"line {n}"} for n in range(2000)).encode())[:-200])
    assert report.accepted > 1000
    assert "gzip" in report.refusals[-1].error


@pytest.mark.parametrize(
    ("format", "head", "opening", "tail"),
    [
        ("jsonl", '{"text": "a"}\n', '{"text": "', '"}\n{"text": "b"}\n'),
        ("json", '[\n{"text": "a"},', '{"text": "', '"},{"text": "b"}]'),
        ("text", "a\n", "", "\nb\n"),
        ("csv", "text\na\n", "", "\nb\n"),
    ],
)
def test_an_oversized_record_is_refused_in_bounded_memory(memory, tmp_path, format, head, opening, tail):
    memory.config_set("ingest.max_line_bytes", 100_000)
    memory.ingest({"action": "load the libraries first"})
    path = tmp_path / "large"
    path.write_text(head + opening + "x" * 40_000_000 + tail)
    tracemalloc.start()
    report = memory.ingest_files(path, format=format)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert ["larger than 100,000 bytes" in refusal.error for refusal in report.refusals] == [True]
    assert texts(memory) == ["a", "b"]
    assert peak < 5_000_000


def test_bad_rows_of_a_table(memory):
    report = feed(memory, 'id,text\n1,a\n2,"never closed\n3,b\n4,too,many\n5,c\n')
    assert [refusal.line for refusal in report.refusals] == [3, 5]
    assert texts(memory) == ["a", "b", "c"]


def test_a_table_without_a_text_column_says_so(memory):
    report = feed(memory, "name,age\nann,3\nbob,4\n", format="csv")
    assert ["no header names a text" in refusal.error for refusal in report.refusals] == [True]


def test_tsv_may_hold_bare_quotes(memory):
    feed(memory, 'id\ttext\n1\t"quoted" at first\n2\t5" disk\n')
    assert texts(memory) == ['"quoted" at first', '5" disk']


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ('id\ttext\n1\t"opens\n2\tplain\n3\ta 5"\n', ['"opens', "plain", 'a 5"']),
        ('text\tid\n"opens\t1\na 5"\t2\n', ['"opens', 'a 5"']),
        ('id\ttext\tactor\n1\t"opens\tann\n2\ta 5"\n', ['"opens', 'a 5"']),
        ('id\ttext\tactor\n1\t"two\nlines"\tann\n', ["two\nlines"]),
        ('id\ttext\n1\t"Error\n\tat main"\n', ["Error\n\tat main"]),
    ],
)
def test_quotes_in_tsv_join_lines_but_not_rows(text, expected):
    assert scanned([text], reader=table_reader) == expected


def test_a_date_column_alone_is_the_time_and_nan_is_absent(memory):
    feed(memory, "Date,text,reward\n2025-03-14,a,NaN\n")
    event = next(memory.export())
    assert (event["ts"], event.keys() & {"reward", "meta"}) == ("2025-03-14T00:00:00Z", set())


def test_date_and_time_columns_are_joined(memory):
    feed(memory, 'Date,Time,Content\n2015-07-29,"17:41:44,747",up\n')
    assert next(memory.export())["ts"] == "2015-07-29T17:41:44.747000Z"


def test_plain_lines_and_other_encodings(memory):
    feed(memory, '{"not": "json"}\n\n  café  \n'.encode("cp1252"), format="text", encoding="cp1252")
    assert texts(memory) == ['{"not": "json"}', "café"]


_VALUES = st.recursive(
    st.none() | st.integers(0, 9) | st.text('{}[]",\\\n a', max_size=6),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.text('{"a', max_size=2), inner, max_size=2),
    max_leaves=5,
)


@given(
    st.lists(st.fixed_dictionaries({"v": _VALUES}), max_size=40),
    st.sampled_from([None, 0, 1, 4]),
    st.booleans(),
    st.integers(400, 420),
)
def test_any_layout_of_json_reads_back_wherever_the_reads_fall(objects, indent, array, limit):
    text = json.dumps(objects, indent=indent) if array else "\n".join(json.dumps(o, indent=indent) for o in objects)
    assert [record.value for record in json_reader.read(pieces(io.StringIO(text), limit), limit)] == objects


@pytest.mark.parametrize("helper", ["works", "dies"])
def test_a_helper_process_changes_nothing(make, monkeypatch, helper):
    records = [{"text": f"line {n}"} if n % 7 else {"nothing": n} for n in range(100)]
    monkeypatch.setattr("deltacore_cli.intake.batching._BATCH_RECORDS", 10)
    alone, helped = make(), make()
    expected = alone.ingest(records)
    if helper == "dies":
        monkeypatch.setattr("sys.executable", "/bin/false")
    assert helped.ingest(records, defer_embedding=True) == expected
    assert list(helped.export()) == list(alone.export())


_ELEMENTS = ",\n".join(f'{{"text": "private {number}"}}' for number in range(30))


@pytest.mark.parametrize(
    "document",
    [
        '{\n"user": "ann",\n"events": [\n' + _ELEMENTS,
        '{\n"user": "ann"\n"events":\n[\n' + _ELEMENTS + "\n]}",
        '{"user": "ann", "events": [' + _ELEMENTS + ',\n{"id":',
        '{"user": "ann", "events": [{"text": "a"}\n' + _ELEMENTS + "]}",
        '{\n"events": [\n' + _ELEMENTS.replace(",\n", "\n", 1) + '\n],\n"user": "ann"}',
        '{ "user": "ann"\n, "events": [ {"text": "a"} x\n, ' + _ELEMENTS.replace(",\n", "\n, ") + "\n]}",
        '{\n"user": "ann",\n"events": [\n' + ",\n".join([_ELEMENTS] * 4) + "\n]}",
        '{\n"user": "ann",\n"data": [\n' + ",\n".join([_ELEMENTS] * 4) + "\n]}",
    ],
    ids=["cut", "comma", "first line", "first comma", "scope last", "commas first", "large", "large data"],
)
def test_no_event_of_a_refused_wrapper_is_read_without_its_scope(document):
    first, *others = scanned([document])
    assert (first, [text for text in others if isinstance(text, str)]) == (1, [])


def test_a_broken_line_among_wrappers_costs_only_itself():
    line = '{"user": "ann", "events": [{"text": "a"}, {"text": "b"}]}\n'
    assert scanned([line, line[:35] + "\n", line]) == ["a", "b", 2, "a", "b"]
