"""The rules that bear on a question about what to do. They are matched by words, as calls are."""

from deltacore_cli.core.repositories import Repository
from deltacore_cli.core.view import View
from deltacore_cli.rules import declines, instructions, preferences, rulebook, user_turns
from deltacore_cli.rules.speech import vocabulary
from deltacore_cli.rules.speech.vocabulary import Terms, terms_of, topic
from store_format.knowledge import Rule

_ASKING = terms_of(
    "ok okay safe fine allowed supposed need may shall best way rule convention policy instructions follow repo run"
)
# To share one of these alone is no sign of sharing a subject.
_COMMON = terms_of("add edit create get set show keep find code text before after without up out user go like work")
_LEAST_SHARE = 0.5
_MOST_TERMS = 12


def for_question(view: View, question: str, repository: Repository | None) -> list[Rule]:
    """Best first. A question with no subject, such as "what are the rules?", gets those that people gave."""
    asked = frozenset(sorted(vocabulary.specific(topic(question)) - _ASKING)[:_MOST_TERMS])
    if not asked:
        told = [instruction.as_rule() for instruction in instructions.standing(view, repository)]
        return [rule for rule in _kept(view, repository) if rule.origin == "operator"] + told
    rules = [*_kept(view, repository), *_said(view, asked, repository)]
    bearing = [(share, rule) for rule in rules if (share := _share(asked, rule)) >= _LEAST_SHARE]
    bearing.sort(key=lambda pair: (pair[0], rulebook.strength(pair[1])[:-2], pair[1].last_ts), reverse=True)
    return [rule for _, rule in bearing]


def _kept(view: View, repository: Repository | None) -> list[Rule]:
    """Those that are written or learned."""
    here = repository.keys(view.snapshot) if repository else None
    rules = (*rulebook.of(view), *rulebook.adopted(view))
    return [rule for rule in rules if rule.status in rulebook.IN_FORCE and (here is None or rule.repo_key in here)]


def _said(view: View, asked: Terms, repository: Repository | None) -> list[Rule]:
    rows, terms = user_turns.rows(view, repository), vocabulary.spellings(asked | vocabulary.serving(asked))
    near = instructions.about(view, rows, terms, repository)
    bearing = [instruction for instruction in near if _share(asked, instruction.as_rule()) >= _LEAST_SHARE]
    # What has replaced one need not share a term with the question.
    related = terms.union(*(vocabulary.spellings(topic(instruction.text)) for instruction in bearing))
    told = [instruction.as_rule() for instruction in instructions.about(view, rows, related, repository, bearing)]
    declined = declines.among(view, user_turns.sharing(view, rows[view.columns.action[rows] != 0], terms))
    refused = [declines.with_status(view, decline) for decline in declined if decline.objection.act & asked]
    preferred = preferences.beside(view, told)
    if repository:
        preferred = [rule for rule in preferred if rule.repo in (None, repository.name)]
    return [rule for rule in (*told, *refused, *preferred) if rule.status in rulebook.IN_FORCE]


def _share(asked: Terms, rule: Rule) -> float:
    """How much of the question a rule speaks of, or of the rule the question, whichever is more."""
    about = topic(" ".join(filter(None, (rule.text, rule.action, rule.after, *rule.keywords))))
    shared = asked & (about | vocabulary.purposes(about))
    if not shared - _COMMON:
        return 0
    return max(len(shared) / len(asked), len(asked & about) / len(about) - 0.01)
