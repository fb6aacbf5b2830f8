"""Plain rankers that share no code with the product."""

import math
import re
from collections import Counter, defaultdict
from functools import cache

import numpy as np
import Stemmer

from benchmarks.datasets import text_of


@cache
def reference_model():
    from sentence_transformers import SentenceTransformer

    return SentenceTransformer("sentence-transformers/all-MiniLM-L6-v2", device="cpu")


def vectors(events):
    """Exact cosine of sentence-transformers' float32 vectors."""
    matrix = reference_model().encode([text_of(event) for event in events], normalize_embeddings=True)
    return lambda text: [events[at]["id"] for at in np.argsort(-matrix @ reference_model().encode(text))[:10]]


def bm25(events, k1=1.2, b=0.75):
    """Okapi BM25 over stemmed words."""
    stemmer = Stemmer.Stemmer("english")

    def terms(text):
        return stemmer.stemWords(re.findall(r"[^\W_]+", text.lower()))

    documents = [Counter(terms(text_of(event))) for event in events]
    mean = sum(document.total() for document in documents) / len(documents)
    postings = defaultdict(list)
    for event, document in zip(events, documents, strict=True):
        for term, count in document.items():
            postings[term].append(
                (event["id"], count * (k1 + 1) / (count + k1 * (1 - b + b * document.total() / mean)))
            )

    def ranked(text):
        scores = Counter()
        for term in dict.fromkeys(terms(text)):
            rarity = math.log1p((len(events) - len(postings[term]) + 0.5) / (len(postings[term]) + 0.5))
            for id, weight in postings[term]:
                scores[id] += rarity * weight
        return [id for id, _ in scores.most_common(10)]

    return ranked
