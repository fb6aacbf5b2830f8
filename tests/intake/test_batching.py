from deltacore_cli.core.scope import Scope
from deltacore_cli.core.settings import Settings
from deltacore_cli.intake.batching import AtOnce, Batcher
from deltacore_cli.intake.helper import Helper
from deltacore_cli.intake.normalise import Defaults, Normaliser
from deltacore_cli.readers.records import Record

_SIZE = 6000


def batch_sizes(count, is_new):
    """Of a live pipe that never pauses. `is_new` says of a line whether it has to be embedded."""
    sizes = []

    def store(items):
        sizes.append(len(items))
        return _SIZE * sum(is_new(item.line) for item in items)

    helper = Helper(Normaliser(Settings(), Scope(), Defaults()))
    records = (Record(line, {"text": "a line"}, _SIZE) for line in range(count))
    Batcher(helper, store, list, AtOnce(events=True, transcripts=True)).run(records, live=True)
    return list(filter(None, sizes))


def test_a_live_pipes_batches_grow_only_while_nothing_is_embedded():
    assert batch_sizes(12, lambda _: True) == [4, 4, 4]
    assert batch_sizes(194, lambda _: False) == [4, 8, 16, 32, 64, 67, 3]
    assert batch_sizes(36, lambda line: line >= 12) == [4, 8, 16, 4, 4]
