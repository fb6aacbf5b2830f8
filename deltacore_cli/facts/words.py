"""English words by their part in a sentence. These are classes of grammar: no list here names a topic."""

import threading
from collections.abc import Iterable, Sequence

from deltacore_cli.core import regex
from store_format import terms


def _listed(text: str) -> frozenset[str]:
    return frozenset(text.split())


def any_of(words: Iterable[str]) -> str:
    return f"(?:{'|'.join(sorted(words))})"


SELF = _listed("i we")
POSSESSIVES = _listed("my our")
OTHERS = _listed("he she they you someone somebody everyone everybody nobody people")
POINTERS = _listed("it that this which there these those who")
DETERMINERS = POSSESSIVES | _listed("the a an her his their its your this that these those some any each every no")
PREPOSITIONS = _listed(
    """about above across after against along around as at before behind below beside between by down during for from
    in inside into like near of off on onto out outside over per since than through to towards under until up via with
    within without"""
)
CONJUNCTIONS = _listed("and but so or because though although while when where whereas if then which who that")
COPULAS = _listed("am is are was were be been being")
AUXILIARIES = COPULAS | _listed("have has had do does did can could will would shall should may might must")
ADVERBS = _listed(
    """absolutely actually again already also always anymore completely currently definitely especially even ever
    finally generally honestly instead just lately longer mainly more mostly much never normally not now nowadays
    officially often only personally pretty quite rather really recently simply sometimes still too totally truly
    typically usually very well yet"""
)
QUESTION_WORDS = _listed("what which who whom whose where when why how")
# Whom a speaker may speak of, as distinct from what they have.
PEOPLE = _listed(
    """aunt baby boss boyfriend brother child children client colleague cousin coworker dad daughter family father
    fiance fiancee flatmate friend girlfriend grandfather grandma grandmother grandpa husband kid manager mom mother
    mum neighbor neighbour nephew niece parent partner roommate sibling sister son uncle wife cat dog"""
)
IRREGULAR_PAST = dict(
    pair.split(":")
    for pair in """ate:eat became:become began:begin bought:buy broke:break brought:bring built:build came:come
    caught:catch chose:choose cost:cost cut:cut drank:drink drove:drive fell:fall felt:feel flew:fly found:find
    gave:give got:get grew:grow heard:hear hit:hit kept:keep knew:know led:lead left:leave lost:lose made:make
    met:meet paid:pay
    put:put quit:quit ran:run rode:ride said:say sat:sit saw:see sent:send slept:sleep sold:sell spent:spend
    split:split spoke:speak swam:swim taught:teach thought:think told:tell took:take went:go woke:wake won:win
    wore:wear wrote:write""".split()  # noqa: SIM905
)
_PARTICIPLES = dict(
    pair.split(":")
    for pair in """done:do driven:drive eaten:eat flown:fly given:give gone:go gotten:get grown:grow ridden:ride
    seen:see spoken:speak taken:take worn:wear written:write""".split()  # noqa: SIM905
)
_BASES = IRREGULAR_PAST | _PARTICIPLES | {"favorite": "favourite", "color": "colour", "mom": "mum", "children": "child"}

FUNCTION_WORDS = (
    SELF | OTHERS | POINTERS | DETERMINERS | PREPOSITIONS | CONJUNCTIONS | AUXILIARIES | ADVERBS | QUESTION_WORDS
) | _listed(
    """'s me us him them mine ours myself all both one ones many lot lots few bit thing things something anything
    everything nothing here far days moment today yesterday ago please way kind sort type new current recent back"""
)

_ONLY_ENGLISH = FUNCTION_WORDS - _listed("a also am an as do has he her in me no so was will") | {
    "call",
    "lives",
    "works",
}

_CONTRACTED = {
    "can't": "can not",
    "cannot": "can not",
    "won't": "will not",
    "let's": "let us",
    "im": "i am",
    "ive": "i have",
    "dont": "do not",
    "doesnt": "does not",
    "cant": "can not",
    **{f"{word}'s": f"{word} is" for word in ("it", "that", "he", "she", "there", "what", "who", "where", "when")},
}
_ENDINGS = {"n't": "not", "'m": "am", "'re": "are", "'ve": "have", "'ll": "will", "'d": "would", "'s": "'s"}
_TOKEN = regex.lazy(
    r"[$€£]?\w+(?:(?:['@./:+]|,(?=\d{3})|(?<=\d)-(?=\d)|-(?=[\w-]{0,30}\d))\w+)*+%?|[,;:()–—]|(?<= )-(?= )"
)

_DERIVING, _SHORTEST_ROOT = ("r", "er", "st", "ist"), 4
_thread = threading.local()


def tokens(sentence: str) -> list[str]:
    """Words as they were written, with contractions spelled out, and the punctuation that parts clauses."""
    spelled = []
    for token in _TOKEN.findall(terms.fold(sentence).replace("’", "'")):
        if (lower := token.lower()) in _CONTRACTED:
            spelled += _CONTRACTED[lower].split()
        elif "'" in lower and (ending := next(filter(lower.endswith, _ENDINGS), None)):
            spelled += [token[: -len(ending)], _ENDINGS[ending]]
        else:
            spelled.append(token)
    return spelled


def is_content(word: str) -> bool:
    return word not in FUNCTION_WORDS and word[-1].isalnum()


def may_be_english(words: Sequence[str]) -> bool:
    return not _ONLY_ENGLISH.isdisjoint(words) or any(word.isascii() and is_past(word) for word in words)


def is_past(word: str) -> bool:
    return word in IRREGULAR_PAST or (word.endswith("ed") and len(word) > 3 and not word.endswith("eed"))


def is_participle(word: str) -> bool:
    return word in _PARTICIPLES or word == "been" or is_past(word)


def stems(words: Iterable[str]) -> frozenset[str]:
    """Of the content words among these, which are in lower case."""
    return frozenset(map(stem, filter(is_content, words)))


def stem(word: str) -> str:
    if not hasattr(_thread, "stem"):
        import Stemmer

        _thread.stem = Stemmer.Stemmer("english", 0).stemWord  # with no cache, which would outlive an erasure
    stemmed: str = _thread.stem(_BASES.get(word, word))
    return stemmed


def shared(some: Iterable[str], others: frozenset[str]) -> frozenset[str]:
    """Those of some stems that the others have, or nearly: "smoker" and "smoke" are one."""
    roots = {stem[:_SHORTEST_ROOT] for stem in others}
    return frozenset(
        stem for stem in some if stem[:_SHORTEST_ROOT] in roots and (stem in others or _derives(stem, others))
    )


def _derives(stem: str, others: frozenset[str]) -> bool:
    if len(stem) < _SHORTEST_ROOT or not stem.isalpha():
        return False
    return any(stem + ending in others or stem.removesuffix(ending) in others for ending in _DERIVING)
