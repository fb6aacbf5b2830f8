"""When a later statement surely replaces an earlier one."""

from deltacore_cli.facts import answers, frames, subjects
from deltacore_cli.facts.changes import Change
from deltacore_cli.facts.claims import Claim
from deltacore_cli.facts.pairs import ANSWERS, NEAR_TOPIC, SAME_TOPIC, Pair
from deltacore_cli.facts.values import Kind


def is_sure(pair: Pair) -> bool:
    if _ends(pair) or any(frames.reverses(old, new) or _recounts(pair, old, new) for old, new in pair.comparable):
        return True
    if pair.later.adds:
        return False
    if _answers_anew(pair):
        return True
    return any(_refills(pair, old, new) or _changes(pair, old, new) for old, new in pair.comparable)


def _ends(pair: Pair) -> bool:
    """As "I no longer drink coffee" and "Priya left" do."""
    earlier, later = pair.earlier, pair.later
    over = {stem for ended in earlier.ended for stem in ended.thing}
    return bool(pair.common) and any(
        over.isdisjoint(ended.thing)
        and subjects.may_end(earlier, old, new)
        and subjects.affirms(old, ended)
        and not subjects.differ(earlier, old, later, new)
        and (ended.names or pair.are_brief(old) or pair.likeness.topic >= SAME_TOPIC)
        for new in later.claims
        for ended in new.ended
        for old in earlier.claims
    )


def _recounts(pair: Pair, old: Claim, new: Claim) -> bool:
    """The same measure has another value: "I weigh 92 kg", and then "I weigh 84 kg"."""
    earlier, later, rivals = pair.earlier, pair.later, frames.rival_values(old, new)
    if new.change is not Change.STATED:
        rivals = [(was, now) for was, now in rivals if answers.count_one_thing(earlier, was, later, now)]
    is_another_occasion = later.adds and all(was.kind is not Kind.NUMBER for was, _ in rivals)
    if not rivals or is_another_occasion or not frames.have_one_measure(old, new):
        return False
    matter = frames.common_matter(old, new)
    nouns = matter - {old.verb}
    if frames.have_one_frame(old, new) and (matter or len(earlier.claims) == len(later.claims) == 1):
        is_specific = old.subject or old.complement or any(was.unit & now.unit for was, now in rivals)
        return bool(is_specific) or pair.likeness.topic >= NEAR_TOPIC
    if nouns and frames.is_within(old.terms, new.terms):
        return pair.likeness.topic >= SAME_TOPIC
    if not (new.change or new.ended or any(value.is_ordinal for value in new.values)):
        return False
    return bool(nouns or (matter and pair.are_brief(old, new))) and pair.share_a_topic(old, new)


def _answers_anew(pair: Pair) -> bool:
    """Each gives a running value of what the question asks for."""
    is_recounted = any(
        answers.are_running(old, new) and (not new.subject or subjects.is_mentioned(pair.earlier, new))
        for old, new in pair.rival_answers
    )
    return is_recounted and pair.likeness.topic >= SAME_TOPIC and pair.likeness.both_answer(ANSWERS)


def _refills(pair: Pair, old: Claim, new: Claim) -> bool:
    """What has one value at a time has another."""
    if frames.is_another_value(old, new) or frames.is_another_choice(old, new) or frames.names_a_new_one(old, new):
        return True
    # One may move to Linux, or join Toastmasters.
    return frames.is_another_holder(old, new) and (old.verb == new.verb or not pair.likeness.are_remote)


def _changes(pair: Pair, old: Claim, new: Claim) -> bool:
    """It says that something changed, and is about what the earlier was about."""
    has_news = not new.negated and new.stems - old.stems and not frames.keeps_value(old, new)
    if new.change < Change.CONTRASTED or not (old.is_a_state and has_news):
        return False
    if new.change is Change.CONTRASTED:
        return frames.is_another_object(old, new) and pair.share_a_topic(old, new)
    if frames.have_other_relations(old, new):
        return False
    if "used to" in new.text or not (new.complement or new.values):
        return False  # "my taste has changed" puts nothing in its place
    changed_something_else = new.ended or (new.past and not new.preposition and not frames.common_matter(old, new))
    return not changed_something_else and pair.share_a_topic(old, new) and pair.may_be_one_fact(old, new)
