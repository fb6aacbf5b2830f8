"""Text to a model's tokens.

Loading a whole vocabulary takes from 30 ms to a second. A tokenizer can only use pieces that occur in its text, so a
short text gets one that knows just those, and has the same tokens.
"""

import json
from collections.abc import Mapping, Sequence
from functools import cached_property

import numpy as np
from tokenizers import Tokenizer, models

from store_format import arrays
from store_format.arrays import Array

_PIECES_PER_CHARACTER = 16  # that can be loaded in the time that it takes to look for those of one character


def pack(tokenizer_json: bytes) -> dict[str, Array]:
    """The pieces by id, their order, and in `rules` all else that the tokenizer does."""
    given = json.loads(tokenizer_json)
    model, whole = given["model"], Tokenizer.from_buffer(tokenizer_json)
    whole.no_padding()
    entries = model.pop("vocab")
    if model["type"] == "Unigram":
        names, scores = [name for name, _ in entries], np.array([score for _, score in entries], np.float64)
        always = [model["unk_id"], int(scores.argmin())]  # an unknown character is scored by the rarest piece
    else:
        names, scores = sorted(entries, key=entries.get), np.zeros(0)
        always = [entries[model["unk_token"]]]
    pieces = np.array([name.encode() for name in names])
    rules = {name: given[name] for name in ("normalizer", "pre_tokenizer", "model")}
    rules |= {"always": always, "ends": whole.encode("").ids, "longest": max(map(len, names))}
    return {
        "vocabulary.pieces": pieces.view(np.uint8).reshape(len(pieces), -1),
        "vocabulary.order": np.argsort(pieces, kind="stable"),
        "vocabulary.scores": scores,
        "vocabulary.rules": np.frombuffer(json.dumps(rules).encode(), np.uint8),
    }


class Vocabulary:
    def __init__(self, packed: Mapping[str, Array]) -> None:
        rules, letters = json.loads(packed["vocabulary.rules"].tobytes()), packed["vocabulary.pieces"]
        self.opening, self.closing = rules["ends"]  # the tokens around every sequence
        self._model, self._always, self._longest = rules["model"], rules["always"], rules["longest"]
        self._pieces = letters.view(f"S{letters.shape[1]}")[:, 0]
        self._order, self._scores = packed["vocabulary.order"], packed["vocabulary.scores"]
        splitting = {name: rules[name] for name in ("normalizer", "pre_tokenizer")}
        no_model = {"type": "WordLevel", "vocab": {}, "unk_token": ""}
        self._splitter = Tokenizer.from_str(json.dumps(splitting | {"model": no_model}))
        self._characters = 0  # of all texts so far; a process that stays is better off with all the pieces

    def tokens(self, texts: Sequence[str]) -> list[list[int]]:
        self._characters += sum(map(len, texts))
        if self._characters * _PIECES_PER_CHARACTER > len(self._pieces):
            return [encoding.ids for encoding in self._whole.encode_batch_fast(list(texts))]
        ids = self._occurring(texts)
        tokenizer = self._tokenizer(ids)
        return [ids[tokenizer.encode(text).ids].tolist() for text in texts]

    @cached_property
    def _whole(self) -> Tokenizer:
        return self._tokenizer(np.arange(len(self._pieces)))

    def _occurring(self, texts: Sequence[str]) -> Array:
        """The ids of the pieces that the texts might be cut into."""
        normal = map(self._splitter.normalizer.normalize_str, texts)
        words = {word for text in normal for word, _ in self._splitter.pre_tokenizer.pre_tokenize_str(text)}
        continuing = self._model.get("continuing_subword_prefix", "")
        parts = {
            f"{continuing if start else ''}{word[start:stop]}".encode()
            for word in words
            for start in range(len(word))
            for stop in range(start + 1, min(start + self._longest, len(word)) + 1)
        }
        wanted = np.array(list(parts), self._pieces.dtype)
        nearest = self._order.take(np.searchsorted(self._pieces, wanted, sorter=self._order), mode="clip")
        return arrays.distinct(np.append(nearest[self._pieces[nearest] == wanted], self._always))

    def _tokenizer(self, ids: Array) -> Tokenizer:
        """One that knows the pieces of these sorted ids, and numbers them by position."""
        names, model = [piece.decode() for piece in self._pieces[ids].tolist()], self._model
        if model["type"] == "Unigram":
            scored = list(zip(names, self._scores[ids].tolist(), strict=True))
            tokenizer = Tokenizer(models.Unigram(scored, int(np.searchsorted(ids, model["unk_id"])), False))
        else:
            options = {name: value for name, value in model.items() if name != "type"}
            tokenizer = Tokenizer(models.WordPiece({name: number for number, name in enumerate(names)}, **options))
        tokenizer.normalizer, tokenizer.pre_tokenizer = self._splitter.normalizer, self._splitter.pre_tokenizer
        return tokenizer
