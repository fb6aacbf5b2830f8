"""What a process keeps across commits never changes an answer, and goes with an erasure."""

from deltacore_cli import DeltaCore
from tests.helpers import NOW
from tests.inspection.working import exchange, mended, ran

ERROR = "error: the quince client is out of date"


def answers(memory):
    return memory.brief().to_dict(), memory.fix(ERROR).to_dict()


def test_a_process_that_stays_answers_as_a_new_one_after_every_commit(memory):
    for episode in ("first", "second"):
        work = [*mended("make test", ERROR, "make quince"), ran("ruff check .")]
        for event in exchange("Regenerate the quince client for billing", "The quince client is new.", *work):
            memory.ingest(event, episode=episode)
            assert answers(memory) == answers(DeltaCore(memory.path, now=NOW))
    assert "make quince" in memory.brief().errors[0].fix

    memory.fix(ERROR).matches[0].steps[0]["text"] = "changed by a caller"
    assert answers(memory) == answers(DeltaCore(memory.path, now=NOW))


def test_an_erasure_leaves_nothing_of_what_was_read(memory):
    def kept():
        snapshot = memory._workspace.store.snapshot()
        return repr([snapshot._readings, *(segment._readings for segment in snapshot.segments)])

    memory.ingest(exchange("Rename the billing page", "It is renamed.", ran("make test")), episode="other")
    memory.ingest(exchange("Regenerate the quince client", "Done.", *mended("make", ERROR, "make quince")), episode="e")
    answers(memory)
    assert "quince" in kept()
    memory.forget("quince")
    memory.brief()
    assert ("quince" in kept(), "billing" in kept()) == (False, True)
