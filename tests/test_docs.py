"""The manual agrees with the product."""

import re

import pytest

from deltacore_cli.core.settings import Settings
from tests import tutorials
from tests.helpers import ROOT


def test_every_setting_is_listed_with_its_default():
    listed = dict(
        re.findall(r"^\| `([\w.]+)` \| `(.*?)` \|", (ROOT / "docs" / "settings.md").read_text(), re.MULTILINE)
    )
    defaults = Settings().flat().items()
    assert listed == {key: str(value).lower() if isinstance(value, bool) else str(value) for key, value in defaults}


def test_the_python_example_runs(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    exec(re.search(r"```python\n(.*?)```", (ROOT / "docs" / "python.md").read_text(), re.DOTALL)[1], {})
    assert "deploy billing" in capsys.readouterr().out


@pytest.mark.slow
@pytest.mark.parametrize("page", tutorials.PAGES, ids=lambda page: page.stem)
def test_a_tutorial_prints_what_it_shows(page, tmp_path):
    outputs, code = tutorials.run(page.read_text(), tmp_path)
    for (command, shown), printed in zip(tutorials.steps(page.read_text()), outputs, strict=True):
        assert tutorials.comparable(printed) == tutorials.comparable(shown), command
    assert code == 0


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def test_links_lead_somewhere_and_the_readme_lists_every_page():
    pages, readme = sorted((ROOT / "docs").rglob("*.md")), ROOT / "README.md"
    for page in [readme, *pages]:
        for path, anchor in re.findall(r"\]\(([\w./-]*)(?:#([\w-]+))?\)", page.read_text()):
            target = page.parent / path if path else page
            assert target.exists(), (page, path)
            assert not anchor or anchor in anchors(target), (page, path, anchor)
    assert [page for page in pages if f"({page.relative_to(ROOT)})" not in readme.read_text()] == []
