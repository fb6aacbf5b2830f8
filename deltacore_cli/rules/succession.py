"""What is left of a series of instructions, once each has repeated or replaced those before it."""

from collections import defaultdict
from collections.abc import Hashable, Iterable

from deltacore_cli.rules import rulebook
from deltacore_cli.rules.instructions import Instruction
from deltacore_cli.rules.rulebook import Decisions, Moment
from deltacore_cli.rules.speech import revisions
from deltacore_cli.rules.speech.clauses import Clause, Stance
from deltacore_cli.rules.speech.directives import Directive
from deltacore_cli.rules.user_turns import Saying
from store_format.events import Event
from store_format.owners import Owner


class _Thread:
    """All sayings of one instruction, by one user and in one repository."""

    def __init__(self, id: str, first: Saying) -> None:
        self.id, self.latest, self.directive = id, first, first.directive
        self.events: dict[int, Event] = {}  # by sequence number
        self.lifted: dict[Clause, Moment] = {}

    def repeat(self, saying: Saying) -> None:
        """The newest wording stands, unless it leaves out what the instruction was to take the place of."""
        if _names_a_rival(saying.directive) or not _names_a_rival(self.directive) or self.lifted:
            self.directive = saying.directive
        self.latest, self.lifted = saying, {}
        self.events[saying.event.seq] = saying.event

    def instruction(self, decisions: Decisions) -> Instruction:
        event, events = self.latest.event, list(self.events.values())[::-1]
        approved = decisions.approved_at(event.owner, self.id)
        lifted = {clause for clause, moment in self.lifted.items() if not approved or moment > approved}
        clauses = tuple(clause for clause in self.directive.clauses if clause not in lifted)
        status = rulebook.CAUTIONING
        if self.latest.is_superseded or decisions.retires(event.owner, self.id, Moment(event.ts, event.seq)):
            status = rulebook.RETIRED
        elif lifted and not any(clause.stance in (Stance.FORBIDS, Stance.WANTS) for clause in clauses):
            status = rulebook.REPLACED
        return Instruction(
            id=self.id,
            type=_type(self.directive),
            status=status,
            text=self.directive.text,
            clauses=clauses,
            ts=event.ts,
            evidence=[said.id for said in events],
            seqs=[said.seq for said in events],
            owner=event.owner,
            repo=event.repo,
            repo_key=self.latest.repo_key,
        )


class _Positions:
    """The clauses of one user that stand, by the positions that they take."""

    def __init__(self) -> None:
        self._holders: defaultdict[Hashable, dict[tuple[_Thread, Clause], None]] = defaultdict(dict)

    def take(self, thread: _Thread) -> None:
        for clause in thread.directive.clauses:
            for position in revisions.positions(clause):
                self._holders[position][thread, clause] = None

    def overturn(self, saying: Saying, own_id: str, *, in_one_place: bool) -> bool:
        """Whether it overturned any. What is said in one repository does not change what holds in another."""
        opposed = [
            (thread, earlier)
            for clause in saying.directive.clauses
            for thread, earlier in self._opposed(clause, saying.directive)
            if (in_one_place or saying.repo_key in (0, thread.latest.repo_key))
            and thread.id != own_id
            and earlier in thread.directive.clauses
            and not (earlier.awaits_consent and saying.directive.is_tentative)
        ]
        for thread, earlier in opposed:
            thread.lifted[earlier] = Moment(saying.event.ts, saying.event.seq)
            for position in revisions.positions(earlier):
                self._holders[position].pop((thread, earlier), None)
        return bool(opposed)

    def _opposed(self, clause: Clause, directive: Directive) -> list[tuple[_Thread, Clause]]:
        if clause.stance is Stance.WITHDRAWS:
            subject = revisions.subject(clause)
            fewest = min((self._holders[term] for term in subject), key=len)
            return [held for held in fewest if subject <= revisions.subject(held[1])]
        overturned = revisions.overturned(clause, revises=directive.revises)
        return [held for position in overturned for held in self._holders[position] if not _agree(clause, held[1])]


def replay(sayings: Iterable[Saying], decisions: Decisions, *, in_one_place: bool) -> list[Instruction]:
    """`in_one_place`: they are those of one repository and the general ones, so any may replace any."""
    threads: dict[str, _Thread] = {}
    positions: defaultdict[Owner, _Positions] = defaultdict(_Positions)
    for saying in sayings:
        owner, directive = saying.event.owner, saying.directive
        id = rulebook.rule_id(*owner, saying.repo_key, revisions.gist(directive))
        if id in threads and threads[id].lifted:  # to go back to it is a change of mind too
            saying = saying._replace(directive=directive._replace(revises=True))
        overturns = not saying.is_superseded and positions[owner].overturn(saying, id, in_one_place=in_one_place)
        if directive.is_tentative and not overturns:
            continue
        if any(clause.stance is not Stance.WITHDRAWS for clause in directive.clauses):
            thread = threads.setdefault(id, _Thread(id, saying))
            thread.repeat(saying)
            positions[owner].take(thread)
    return [thread.instruction(decisions) for thread in threads.values()]


def _agree(later: Clause, earlier: Clause) -> bool:
    """Two may fill one slot alike: "use pnpm" leaves "never push, and use pnpm" whole."""
    return later.stance is earlier.stance and revisions.act(later.act) == revisions.act(earlier.act)


def _names_a_rival(directive: Directive) -> bool:
    return any(clause.rival for clause in directive.clauses)


def _type(directive: Directive) -> str:
    stances = {clause.stance for clause in directive.clauses}
    is_choice = any(clause.act.lower().startswith("use ") and not clause.before for clause in directive.clauses)
    if Stance.FORBIDS in stances:
        return rulebook.DENY
    if Stance.WANTS in stances and not (is_choice or directive.is_preference):
        return rulebook.REQUIRE
    return rulebook.PREFER
