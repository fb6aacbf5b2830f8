"""A store that is not English gets the multilingual model."""

import pytest

from deltacore_cli.core.settings import DEFAULT_MODEL
from deltacore_cli.models.specs import MULTILINGUAL
from deltacore_cli.sleep.language import is_foreign
from tests.helpers import ids

GERMAN = {
    "dog": "Mein Hund ist seit gestern krank und frisst nicht",
    "train": "Der Zug nach Hamburg hatte zwei Stunden Verspätung",
    "rent": "Die Miete wird im Januar erhöht",
    "cake": "Ich habe einen Kuchen für das Fest gebacken",
    "server": "Wir haben den Rechner nach Bremen umgezogen",
    "school": "Meine Tochter kommt im Sommer auf das Gymnasium",
}


def with_german(memory):
    memory.ingest({"id": id, "text": text, "episode": id} for id, text in GERMAN.items())
    return memory


@pytest.mark.parametrize(
    ("text", "foreign"),
    [
        *((text, True) for text in GERMAN.values()),
        ("La reunión se ha movido al jueves", True),
        ("把 deploy script 改成先备份数据库", True),
        ("Мы перенесли сервер в Москву", True),
        ("Przenieśliśmy serwer do Krakowa wczoraj", True),
        ("Tôi đã chuyển máy chủ đến Hà Nội", True),
        ("We met José at the café in Las Vegas", False),
        ("The greeting 你好 is shown on the landing page", False),
        ("ERROR worker-3 failed to die after SIGTERM", False),
        ("[GIN] 2025/01/01 | 200 | 41.2µs | ::1 | GET /ping", False),
        ("step 5 loss 0.3 η=0.01 β=0.9", False),
        ("ls -la /var/log; du -sh /var/lib", False),
        ("", False),
    ],
)
def test_telling_english_from_the_rest(text, foreign):
    assert is_foreign(text) == foreign


@pytest.mark.models
def test_sleep_moves_it_and_says_so(embedded, shell):
    assert f"embedding.model is now {MULTILINGUAL}" in shell(with_german(embedded))("sleep").out
    assert (embedded.monitor().model, embedded.monitor().unembedded) == (MULTILINGUAL, 0)
    embedded.ingest({"id": "job", "text": "Ich arbeite als Krankenpfleger im Nachtdienst."})
    assert [hit.id for hit in embedded.query("Was ist mein Beruf?").relevant][:1] == ["job"]
    assert ids(embedded.query("Wohnung wird teurer", k=1)) == ["rent"]
    assert ids(embedded.query("my pet is ill", k=1)) == ["dog"]
    assert embedded.sleep().new_model is None


def test_a_dry_run_only_says_so_and_a_chosen_model_stays(embedded):
    assert with_german(embedded).sleep(dry_run=True).new_model == MULTILINGUAL
    assert embedded.config_get("embedding.model") == DEFAULT_MODEL
    embedded.config_set("embedding.model", DEFAULT_MODEL)
    assert embedded.sleep(dry_run=True).new_model is None


def test_a_few_foreign_texts_move_nothing(embedded):
    embedded.ingest(
        ({"text": f"The build of team {team} has passed"} for team in "ABCDEFGHIJKLMNOPQRST"), defer_embedding=True
    )
    assert with_german(embedded).sleep(dry_run=True).new_model is None


@pytest.mark.slow
def test_without_a_network_it_keeps_its_model(embedded, shell, tmp_path):
    with_german(embedded)
    env = {"HF_HUB_CACHE": str(tmp_path / "empty"), "HF_HUB_OFFLINE": "1"}
    assert "stays with the English model" in shell(embedded)("sleep", env=env).err
    assert embedded.config_get("embedding.model") == embedded.monitor().model == DEFAULT_MODEL


@pytest.mark.models
def test_a_word_is_not_answered_by_whatever_is_short(embedded):
    embedded.config_set("embedding.model", MULTILINGUAL)
    said = ["OK", "Danke", "Ja, genau", "Meine Schwester heiratet im Juni in Wien."]
    embedded.ingest({"actor": "user", "text": text, "episode": text} for text in said)
    assert [result.text for result in embedded.query("Hochzeit").results] == said[-1:]
    assert not embedded.query("Urlaub").answered
    assert embedded.query("Danke").results[0].text == "Danke"
