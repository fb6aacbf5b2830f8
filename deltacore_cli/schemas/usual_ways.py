"""The tasks that a project has a usual command for, as a schema words them and as a question asks for them."""

import re

from deltacore_cli.core import regex

TASKS = {"build": "build", "test": "run tests", "lint": "lint", "format": "format the code"}

_PARTICULAR_TESTS = "run particular tests"
_KIND_OF_TEST = regex.lazy(r"\b(?:unit|integration|e2e|acceptance|smoke|browser)\b")
_PURPOSES = {
    "build": regex.lazy(r"build(?:s|ing)?|built|compil(?:e|es|ed|ing)"),
    "test": regex.lazy(r"test(?:s|ed|ing)?"),
    "lint": regex.lazy(r"lint(?:s|ed|ers?|ing)?"),
    "format": regex.lazy(r"format(?:s|ted|ters?|ting)?"),
}
_ASKS_HOW = regex.lazy(r"\b(?:how|commands?|way|what (?:do|should) (?:i|we) (?:run|use))\b")
_ONE = frozenset({"one", "single", "particular", "specific", "individual"})
# Any other word makes it another question, such as "how do I format a date?"
_PLAIN = frozenset(
    """how what which s is are do does did can should i we you one to the a an this that our my it they all in for of on
    here command commands way right usual usually normally run runs running execute use used get code project repo
    repository codebase app suite locally please again just only""".split()  # noqa: SIM905
)
_LONGEST = 120  # characters


def task_of(purpose: str, name: str, *, varies: bool) -> str | None:
    if purpose == "test" and (kind := _KIND_OF_TEST.search(name)):
        return f"run the {kind[0]} tests"
    if purpose == "test" and varies:
        return _PARTICULAR_TESTS
    if purpose == "build" and varies:  # it may build something else each time
        return None
    return TASKS.get(purpose)


def pattern(task: str) -> str:
    return f"how to {task}"


def asked_for(question: str) -> list[str]:
    """The patterns of the schemas that would answer it, the best first. Most questions have none."""
    question = question.lower()
    if len(question) > _LONGEST or not _ASKS_HOW.search(question):
        return []
    words, kinds = set(re.findall(r"\w++", question)), _KIND_OF_TEST.findall(question)
    topic = " ".join(words - _PLAIN - _ONE - set(kinds))
    purpose = next((purpose for purpose, wording in _PURPOSES.items() if wording.fullmatch(topic)), None)
    if purpose != "test":
        return [pattern(TASKS[purpose])] if purpose else []
    if kinds:
        tasks = [f"run the {kinds[0]} tests", *[TASKS["test"]] * (kinds[0] == "unit")]
    else:
        tasks = [_PARTICULAR_TESTS] if words & _ONE else [TASKS["test"], _PARTICULAR_TESTS]
    return list(map(pattern, tasks))
