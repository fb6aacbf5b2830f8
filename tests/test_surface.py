import msgspec
import pytest

from deltacore_cli import DeltaCore
from tests import surface


def test_the_public_surface_loses_nothing_and_grows_only_on_purpose():
    recorded, present = surface.recorded(), surface.present()
    assert not recorded - present, "programs written against a release may use these"
    new = surface.documented(present, surface.manual()) - recorded
    assert not new, "if these are to be kept for good, run `python -m tests.surface`"


class Record(msgspec.Struct):
    id: str

    def to_dict(self): ...

    def __getitem__(self, key): ...


class Shelf(Record):
    size: int = msgspec.field(name="shelf_size")

    @property
    def empty(self): ...

    def find(self, price, *, exact=False, **options): ...


def test_the_members_of_a_struct_include_its_keys_and_what_it_inherits():
    assert set(surface.members(Shelf)) == {
        *("Shelf", "Shelf.id", "Shelf.size", "Shelf.empty", "Shelf[id]", "Shelf[shelf_size]", "Shelf.to_dict()"),
        *("Shelf.find()", "Shelf.find(price at 1)", "Shelf.find(exact)"),
    }


def test_a_query_takes_the_options_of_its_signature():
    assert {"DeltaCore.query(text at 1)", "DeltaCore.query(k)"} < set(surface.members(DeltaCore))


@pytest.mark.parametrize(
    ("member", "place", "text", "shown"),
    [
        ("Node.change", "sleep.md", "A `Node` has a `change`.", False),
        ("Node.change", "python.md", "| `Node` | A tree |\n| `Version` | Its `change` |", False),
        ("Node.change", "python.md", "A `Node` is a tree.\n\nA version has a `change`.", False),
        ("Node.change", "python.md", "| `change` | A `Node` |", False),
        ("Node.change", "python.md", "A `Node` has\na `change`.", True),
        ("Node.change", "python.md", "See `Node.change`.", True),
        ("Node[change]", "python.md", "| `Node` | Its `change` |", True),
        ("Node[change]", "python.md", "| `Node` | A tree |", False),
        ("Memory.change", "recall.md#Filters", "`change`", False),
        ("Memory.change", "recall.md#In a program", "A change: `--change`, `git change`, `changes`", False),
        ("Memory.change", "recall.md#In a program", "| `results[].change` | What is new |", True),
        ("Ack.change", "events.md#Streams", '```json\n{"id": 1}\n\n{"change": 1}\n```', True),
        ("DeltaCore.undo()", "python.md", "Nothing can `undo` it.", False),
        ("DeltaCore.undo()", "python.md", "```python\nmemory.undo(str(id))\n```", True),
        ("DeltaCore.undo(depth)", "python.md", "`undo(id)`, `show(depth=1)`", False),
        ("DeltaCore.undo(depth)", "python.md", "`undo(id, depth=1)`", True),
        ("DeltaCore.undo(depth)", "python.md", "`undo(id)` goes to a `depth`.", True),
        ("DeltaCore.undo(depth at 2)", "python.md", "`undo(max(1, 2), ...)`", False),
        ("DeltaCore.undo(depth at 2)", "python.md", "`undo(id, 3)`", True),
        ("DeltaCore.undo(dry_run)", "python.md", "`undo(id, ...)`", True),
        ("DeltaCore.__init__(zone)", "python.md", "`DeltaCore(zone=ZONE)`", True),
        ("DeltaCoreStore.undo()", "python.md", "`undo()`", False),
        ("DeltaCoreStore.undo()", "langgraph.md", "| `undo` | Goes back |", True),
    ],
)
def test_a_member_is_documented_only_in_a_passage_about_its_class(member, place, text, shown):
    line, texts = f"python {member}", dict.fromkeys(surface.manual(), "") | {place: text}
    assert (line in surface.documented({line, "deltacore undo --dry-run"}, texts)) == shown


def test_what_a_listing_of_its_own_shows_needs_no_page():
    lines = {"deltacore undo --all", "setting a.b", "mcp undo(id)", "rest GET /undo", "python Node"}
    assert surface.documented(lines, {}) == lines
