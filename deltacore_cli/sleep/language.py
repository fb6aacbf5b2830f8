"""Moving a store to the multilingual model, when much of what was said is not English and nobody has chosen one."""

import re

import numpy as np
from msgspec.structs import replace

from deltacore_cli.core import admissions, regex, settings
from deltacore_cli.core.errors import ModelError
from deltacore_cli.core.workspace import Show, Workspace
from deltacore_cli.models import specs
from deltacore_cli.models.embedder import Embedder
from store_format import languages, settings_file, terms
from store_format.arrays import Array
from store_format.errors import StoreError
from store_format.snapshot import Snapshot

_SETTING = "embedding.model"
_SAMPLE, _GLANCE = 200, 20  # texts; every sleep of an English store pays for the glance
_FEWEST, _LEAST_SHARE = 5, 0.3  # of them, in other languages
_OPENING = 1000  # characters
_NUMBERED = regex.lazy(r"\d++(?:\.\d++)?(?:[µμ]\w++)?")  # lines that differ only in these are one text
_NO_PROSE = regex.lazy(r"(?<!\S)(?:[-/][!-~]++|[µμ]\w{1,2}\b|[^\s=]++=\S*+)|(?<=\d)[µμ]\w++")  # options, paths, units
_FEWEST_WORDS = 3
_LAST_LATIN, _LATIN_ADDITIONS = "\u036f", ("\u1e00", "\u1eff")
_LEAST_FOREIGN_LETTERS, _LEAST_ACCENTED_WORDS = 0.3, 0.15
_LETTERS_FOR_A_SIGN = 3  # a character of a script without spaces says about as much


def suit_model(workspace: Workspace, show: Show, *, dry_run: bool) -> str | None:
    """The model that the settings now name, if they were changed. The caller's sleep then migrates the vectors."""
    embedding, snapshot = workspace.settings.embedding, workspace.store.snapshot()
    is_chosen = settings.is_given(settings_file.read(workspace.root), _SETTING)
    if is_chosen or embedding.engine == "none" or not _is_much_foreign(snapshot):
        return None
    if dry_run:
        return specs.MULTILINGUAL
    show("Loading the multilingual model", 0, None)
    try:
        Embedder.shared(replace(embedding, model=specs.MULTILINGUAL)).embed_query("ready")
        workspace.configure(_SETTING, specs.MULTILINGUAL)
    except (ModelError, StoreError) as error:
        workspace.warn(f"much of this store is not English, but it stays with the English model for now: {error}")
        return None
    return specs.MULTILINGUAL


def _is_much_foreign(snapshot: Snapshot) -> bool:
    """Calls are code in any language, so they do not count. Nor does what is held for review."""
    said = np.flatnonzero((snapshot.columns.action.whole == 0) & admissions.of(snapshot).admitted)
    sample = np.random.default_rng(0).choice(said, min(len(said), _SAMPLE), replace=False)

    def verdicts(rows: Array) -> list[bool]:
        events = snapshot.partial_events(rows, ("raw_text",))
        texts = {_NUMBERED.sub("", event.raw_text[:_OPENING]) for event in events if event.raw_text}
        return list(map(is_foreign, texts))

    if not any(verdicts(sample[:_GLANCE])):
        return False
    foreign = verdicts(sample)
    return sum(foreign) >= max(_FEWEST, _LEAST_SHARE * len(foreign))


def is_foreign(text: str) -> bool:
    """By its script, its small words, or else its accents."""
    text = _NO_PROSE.sub("", text)
    letters = [letter for letter in text if letter.isalpha()]
    latin = sum(letter <= _LAST_LATIN or _LATIN_ADDITIONS[0] <= letter <= _LATIN_ADDITIONS[1] for letter in letters)
    others = len(letters) - latin + (_LETTERS_FOR_A_SIGN - 1) * len(re.findall(f"[{terms.UNSPACED}]", text))
    if others > max(_LEAST_FOREIGN_LETTERS * (latin + others), _LETTERS_FOR_A_SIGN):
        return True
    if len(words := re.findall(r"[^\W\d_]{2,}", text.lower())) < _FEWEST_WORDS:
        return False
    if languages.in_latin_letters(text):
        return True
    accented = sum(not word.isascii() for word in words)
    return accented > max(_LEAST_ACCENTED_WORDS * len(words), sum(map(languages.ENGLISH.__contains__, words)))
