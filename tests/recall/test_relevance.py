"""Recall with the real model."""

import random

import numpy as np
import pytest
from msgspec.structs import replace

from deltacore_cli.recall import similarity
from store_format import compaction
from store_format.store import Store
from store_format.terms import terms
from tests.helpers import ids

FILLER = "The quarterly planning meeting covered budgets, hiring and the office move. "


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("food restrictions", "chat-5"),
        ("storage ran out on the database server", "disk-alert"),
        ("ERR_CERT_DATE_INVALID", "cert-alert"),
        ("enospc", "disk-alert"),
        ("连接池", "note-2"),
        ("what was deployed on 5 March 2025 and failed?", "r2-deploy"),
    ],
)
def test_the_right_event_comes_first(sample, text, expected):
    packet = sample.query(text)
    assert packet.results[0].id == expected
    scores = [result.score for result in packet.results]
    assert scores == sorted(scores, reverse=True)
    assert all(sum(result.factors.values()) == pytest.approx(result.score) for result in packet.results)


def test_a_query_that_matches_nothing_says_so(sample):
    packet = sample.query("baroque harpsichord sonatas")
    assert (packet.results, packet.total_matches, packet.count_exceeded) == ([], 0, False)


def test_an_answer_is_found_by_the_question_before_it(sample):
    assert "chat-4" in ids(sample.query("how to hear about finished jobs", k=2))


def test_a_named_actor_comes_first(embedded):
    said = {"Ann": "I adopted a puppy last week", "Bob": "I adopted a puppy this week"}
    embedded.ingest({"id": actor, "actor": actor, "text": text, "episode": actor} for actor, text in said.items())
    assert [embedded.query(f"{actor}'s new dog").results[0].id for actor in said] == list(said)


@pytest.mark.slow
@pytest.mark.parametrize("repeats", [100, 20_000], ids=["all chunks", "beyond max_chunks"])
def test_a_fact_at_the_end_of_a_long_text_is_found(embedded, repeats):
    ending = "My dog has been very ill and the vet gave him antibiotics. The puppy now sleeps all day. " * 4
    embedded.ingest([{"id": "long", "text": FILLER * repeats + ending}, {"text": FILLER}, {"text": "lunch at noon"}])
    by_meaning = embedded.query("sick pet, medicine").results[0]
    assert (by_meaning.id, by_meaning.factors.get("keywords", 0)) == ("long", 0)


def test_an_identifier_beats_its_lookalikes(embedded):
    embedded.ingest({"id": str(n), "text": f"payment failed for order ORD-{7300 + n}"} for n in range(60))
    assert embedded.query("why did ORD-7342 fail?").results[0].id == "42"


@pytest.mark.parametrize(
    ("stored", "asked"),
    [
        ("我们昨天把数据库迁移到了新的服务器", "数据库迁移"),
        ("明日は東京で会議があります", "東京"),
        ("ฉันชอบกินข้าวผัด", "ข้าวผัด"),
        ("Café Zürich", "cafe zurich"),
        ("the deployments were failing", "deployment fails"),
        ("call getUserProfile()", "user profile"),
        ("Ошибка сервера", "ошибка"),
    ],
)
def test_keywords_in_any_script(memory, stored, asked):
    memory.ingest([{"id": "it", "text": stored}, {"text": "今天天气很好"}, {"text": "something else"}])
    assert memory.query(asked).results[0].id == "it"


def test_identifiers_are_terms_whole_and_in_parts():
    assert terms("The host 10.0.0.7 said ERR_42.") == [
        "host",
        "10",
        "0",
        "0",
        "7",
        "10.0.0.7",
        "said",
        "err",
        "42",
        "err_42",
    ]


def test_a_deferred_event_competes_with_embedded_ones(sample):
    report = sample.ingest({"id": "new", "text": "the deploy of payroll hit a quota"}, defer_embedding=True)
    assert report.unembedded == sample.monitor().unembedded == 1
    assert sample.query("payroll deploy").results[0].id == "new"


def test_scores_do_not_depend_on_the_segments(sample):
    for n in range(6):
        sample.ingest({"text": f"deploy number {n} was slow", "episode": "release-1"})
    before, store = sample.query("slow deploy"), Store(sample.path)
    with store.maintenance():
        merged = compaction.merge(store.root, store.snapshot().segments)
        with store.transaction(0) as change:
            change.manifest = replace(change.manifest, segments=(merged,))
            change.commit("compact", {})
    assert sample.query("slow deploy") == before


@pytest.mark.slow
def test_the_first_pass_keeps_what_an_exact_search_finds(embedded):
    rng = random.Random(0)
    words = (FILLER + "dog storm piano invoice server garden flight doctor coffee river tax wedding").split()
    for _ in range(3):
        embedded.ingest({"text": " ".join(rng.sample(words, 4))} for _ in range(500))
    snapshot = Store(embedded.path).snapshot()
    rows = np.arange(len(snapshot))
    kept = []
    for query in snapshot.vectors(snapshot.manifest.model, rows[::75]).floats():
        exact = np.argsort(-similarity.cosines(snapshot, query, rows))[:10]
        kept += np.isin(exact, np.argsort(-snapshot.estimates(query))[:100]).tolist()
    assert np.mean(kept) > 0.95


def test_thousands_of_equal_texts_do_not_crowd_out_the_rest(embedded):
    embedded.ingest([{"text": "connection refused"}] * 6000, keep_repeats=True)
    embedded.ingest({"text": f"connection refused by host {name}"} for name in ("alpha", "beta", "gamma"))
    embedded.ingest({"id": "meaning", "text": "the server would not accept our socket"})
    packet = embedded.query("connection refused", k=5)
    assert [result.count for result in packet.results] == [6000, 1, 1, 1, 1]
    assert (packet.results[-1].id, packet.total_matches, packet.count_exceeded) == ("meaning", 6004, False)


def test_terminal_colours_hide_no_word(memory):
    memory.ingest({"id": "e", "text": "\x1b[31mERROR\x1b[0m in module"})
    assert ids(memory.query("error")) == ["e"]


def chat(memory, *episodes):
    memory.ingest(
        {"id": f"{episode}.{turn}", "episode": episode, "actor": actor, "text": text, "ts": f"2024-01-{episode + 1:02}"}
        for episode, said in enumerate(episodes)
        for turn, (actor, text) in enumerate(said)
    )


def test_a_named_speaker_is_embedded_as_they_speak_of_themselves(embedded):
    chat(embedded, [("Ann", "I keep bees"), ("Bo", "Oh wow, Ann!")], [("nginx", "worker exited on signal 9")])

    def cosine(question, id):
        return next(result.similarity for result in embedded.query(question).results if result.id == id)

    assert cosine("Where are Ann's bees?", "0.0") == cosine("Where are my bees?", "0.0")
    assert cosine("Why has nginx exited?", "1.0") != cosine("Why has I exited?", "1.0")


def test_one_conversation_does_not_fill_the_page(memory):
    many = [("user", f"the kiln firing schedule, step {number}" + " slowly" * number) for number in range(8)]
    chat(memory, [("user", "Hester keeps the old kiln firing schedule")], many)
    results = memory.query("kiln firing schedule").results
    without = sorted(results, key=lambda result: result.factors.get("variety", 0) - result.score)
    assert results[0].id == without[0].id
    assert "0.0" in [result.id for result in results[:3]]
    assert "0.0" not in [result.id for result in without[:3]]


def test_the_reranker_reads_a_reply_with_what_it_answers(memory):
    chat(
        memory,
        [("Bo", "Which breed of dog do you want?"), ("Ann", "A greyhound")],
        [("Bo", "Which bus did you take to Denver?"), ("Ann", "The Greyhound one")],
    )
    results = memory.query("What breed of dog does Ann want, a greyhound?", rerank=True).results
    gains = {result.id: result.factors.get("reranker", 0) for result in results}
    assert gains["0.1"] > gains["1.1"] + 3


def test_a_long_call_is_ranked_by_words_that_stand_together(memory):
    filler = [f"entry{number} is kept as it was" for number in range(200)]
    together = [*filler, "the ledger export times out on Sundays"]
    apart = ["the ledger", *filler[:50], "an export", *filler[50:100], "it times out", *filler[100:150], "Sundays"]
    memory.ingest({"text": f"remark {number} on the weather"} for number in range(20))
    memory.ingest(
        {"id": id, "action": "Read", "result": "\n".join(lines)}
        for id, lines in zip("ta", (together, apart), strict=True)
    )
    first, second = memory.query("ledger export times out Sundays").results[:2]
    assert (first.id, second.id) == ("t", "a")
    assert first.factors["passage"] > second.factors.get("passage", 0)
