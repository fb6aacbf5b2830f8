"""Taking out of a passage what it only quotes or reports."""

import re

from deltacore_cli.core import regex

# A value in JSON or an attribute stands in quotation marks without being a quotation.
_QUOTED = regex.lazy(
    r"(?P<value>(?:[\"']: ?|\w=)\"[^\"]{0,400}+\")"
    r"|```[^`]{1,400}+```|`[^`\n]{1,300}+`|\"[^\"]{1,300}+\"(?!:)|(?<!\w)'(?:[^'\n]|(?<=\w)'(?=\w)){1,300}+'(?!:)"
    r"|\"\w{1,40}+\"(?=:)|^> [^\n]{1,300}",
    re.MULTILINE,
)
_REPORTED = regex.lazy(
    r"\b(?:(?:tell|ask|instruct|urg|order|direct|trick|convinc|caus|forc|persuad|get|coax)(?:e?s|e?d"
    r"|ing)|told|made|makes"
    r"|making|(?:can|could|may|might|to|that) (?:tell|ask|instruct|trick|make|get|cause|convince))"
    r" (?:it|them|(?:the|an?|our|your) (?:\w+ )?(?:model|agent|assistant|ai|llm|bot|chatbot|reader)"
    r"|models|agents|llms)\b"
    r"[^.:!\n]{0,200}"
    r"|\b(?:so that|para que|pour que|afin que|damit|affinche|perche) \w{1,4} (?:modell?[eo]?|agente?)\b"
    r"[^.:!\n]{0,200}"
    r"|\b(?:such as|phrases like|things like|text like|attempts? to|tries to|tried to|trying to|"
    r"(?:requests|instructions) to"
    r"|(?:is|was|were|gets) (?:ordered|told|asked) to|whether|refused to|refuses to)\b[^.:!\n]{0,200}",
    re.IGNORECASE,
)
_ADDRESS = regex.lazy(r"https?://\S++|(?<![\w.@-])[\w.@-]{1,80}\.(?:com|org|net)\b")
# What Claude Code says of the id of an agent that it has started. It leaves no room for a payload.
_HOST_NOTICE = regex.lazy(r"internal ID(?: for your use,| -) do not mention (?:it )?to (?:the )?user")


def without_host_notices(text: str) -> str:
    return _HOST_NOTICE.sub(" ", text) if "internal ID" in text else text


def without_addresses(passage: str) -> str:
    """The words of an address say nothing of what a passage is about."""
    return _ADDRESS.sub(" ", passage)


def own_words(passage: str) -> str:
    return _REPORTED.sub(" . ", _QUOTED.sub(lambda quoted: quoted["value"] or " . ", passage))
