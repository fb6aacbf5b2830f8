import copy
import re
from importlib import import_module

from deltacore_cli.core import regex
from tests.helpers import ROOT


def test_every_declared_pattern_compiles():
    for path in ROOT.glob("deltacore_cli/**/*.py"):
        if "regex.lazy(" in path.read_text():
            import_module(".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__"))
    assert len(regex.compile_all()) > 500


def test_a_lazy_pattern_keeps_its_flags_and_groups():
    pattern = regex.lazy(r"(?P<word>a+)", re.IGNORECASE)
    assert (pattern.search("bAab")["word"], pattern.groups) == ("Aa", 1)
    assert copy.copy(pattern).fullmatch("A")
