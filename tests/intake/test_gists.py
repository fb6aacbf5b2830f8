"""Vectors go to what was said and to the gist of a call, and keywords to all."""

import json

import numpy as np
import pytest

from deltacore_cli.episodes import gists
from store_format.events import Event
from store_format.store import Store

CODE = "".join(f"    total_{n} = scale(x[{n}], y[{n}])\n" for n in range(200))
REMARK = "# Refunds are rounded down to whole cents"
READ = {"action": "read_file", "args": {"path": "/home/pat/shop/billing/money.py"}, "result": f"{CODE}{REMARK}\n{CODE}"}
DOCUMENT = {"text": " ".join(f"Paragraph {n} says how the office is run." for n in range(150))}


def call(action, result="", sign=0, **args):
    return Event(action=action, args=json.dumps(args), result=json.dumps(result), sign=sign)


def chunks(memory):
    snapshot = Store(memory.path).snapshot()
    return np.bincount(snapshot.vectors(snapshot.manifest.model, np.arange(len(snapshot))).rows).tolist()


@pytest.mark.parametrize("deferred", [False, True])
def test_a_file_that_was_read_takes_one_vector_and_a_document_many(embedded, deferred):
    embedded.ingest([READ, DOCUMENT, {"actor": "ann", "text": DOCUMENT["text"] + " Bye."}], defer_embedding=deferred)
    embedded.sleep()
    read, document, turn = chunks(embedded)
    assert read == 1
    assert min(document, turn) > 4
    for question in ("how is money paid back truncated?", "total_177"):
        assert embedded.query(question, kind="event").results[0].action == "read_file"


def test_vectors_of_whole_calls_are_kept_and_show_no_drift(embedded):
    embedded.config_set("embedding.whole_calls", True)
    embedded.ingest([READ])
    whole = chunks(embedded)
    embedded.config_set("embedding.whole_calls", False)
    embedded.config_set("sleep.reembed_share", 1)
    assert embedded.sleep(phase="all").checks["vector_drift"] < 0.02
    assert chunks(embedded) == whole > [10]


@pytest.mark.parametrize(
    "remark", [REMARK, "# Возврат округляется вниз до целых копеек", "# " + "退款向下取整到分" * 3]
)
def test_of_code_the_gist_has_the_name_and_the_remarks(remark):
    gist = gists.of(call("Read", f"{CODE}{remark}\n{CODE}", file_path="/home/pat/shop/billing/money.py"))
    assert gist.startswith("Read billing money py")
    assert remark[2:9].replace(" ", "") in gist.replace(" ", "")
    assert len(gist) < 300


def test_a_failure_keeps_both_ends_of_its_output():
    gist = gists.of(call("Bash", f"collecting\n{CODE}KeyError: 'coupon'", sign=-1, command="cat x | python"))
    assert "collecting" in gist
    assert gist.endswith("Key Error coupon")


def test_a_short_call_and_a_caller_s_own_text_are_whole():
    short = call("deploy", "done", path="/srv/apps/shop/current", replicas=3)
    assert gists.of(short) == "deploy path: shop/current replicas: 3\ndone"
    assert DOCUMENT["text"] in gists.of(call("Read", CODE)._replace(raw_text=DOCUMENT["text"]))


def test_a_long_answer_loses_only_its_markup():
    answer = Event(actor="assistant", raw_text="## Plan\n| **Step** | `a || b` in C# |\n|---|---|\n" * 10)
    assert gists.of(answer).split() == ["Plan", "Step", "a", "||", "b", "in", "C#"] * 10


def test_a_call_that_is_stored_is_not_embedded_again(embedded, monkeypatch):
    embedded.ingest([READ])
    monkeypatch.delattr("deltacore_cli.models.embedder.Embedder.embed")
    report = embedded.ingest([READ | {"id": "again"}])
    assert (report.accepted, report.unembedded) == (1, 0)
