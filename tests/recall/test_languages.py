"""Keywords in other languages than English, with no vectors to help."""

import pytest

from store_format.languages import Stemming
from tests.helpers import ids

SAID = {
    "Москва": "Мы перенесли сервер в Москву",
    "новый ключ": "Для нового сотрудника нет ключей",
    "Haus": "Wir haben die alten Häuser verkauft",
    "Rechnung": "Die Rechnungen sind noch offen",
    "cantar": "Los niños cantaron en la fiesta",
    "cheval": "Nous avons vendu les chevaux",
    "fattura": "Abbiamo pagato le fatture",
    "kitap": "Bu kitapları çok sevdim",
    "υπολογιστής": "Αγοράσαμε δύο υπολογιστές",
    "كتاب": "قرأت الكتاب أمس",
    "लड़का": "लड़कों ने खेल जीता",
}


@pytest.fixture
def polyglot(memory):
    memory.ingest({"id": word, "text": text, "episode": word} for word, text in SAID.items())
    return memory


def test_a_word_is_found_in_its_other_forms(polyglot):
    assert {word: ids(polyglot.query(word)) for word in SAID} == {word: [word] for word in SAID}


def test_the_form_that_was_asked_for_does_not_count_twice(memory):
    texts = ["Wir haben Häuser verkauft", "Wir haben Haus verkauft"]
    memory.ingest({"text": text, "episode": text} for text in texts)
    first, second = memory.query("Haus").results
    assert first.factors["keywords"] == pytest.approx(second.factors["keywords"])


def test_the_snippet_is_where_the_other_form_is(memory):
    memory.ingest({"text": "Сегодня ничего не случилось. " * 30 + SAID["Москва"]})
    assert "Москву" in memory.query("Москва").results[0].snippet


def test_stems_go_with_an_erased_event(polyglot):
    polyglot.forget("Москву")
    assert ids(polyglot.query("Москва")) == []
    assert ids(polyglot.query("Haus")) == ["Haus"]


@pytest.mark.parametrize("text", ["The tester flew to Las Vegas", "mkdir -p build && ls -la", "We met at the café"])
def test_english_has_no_other_stems(text):
    assert Stemming().of_text(text) == []
