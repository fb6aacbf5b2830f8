import numpy as np
import pytest

from deltacore_cli.schemas import utilities
from deltacore_cli.schemas.catalogue import Catalogue


def test_rewards_in_bulk_are_those_of_each_schema(memory, clock):
    for verb, reward in (("packed", 1), ("signed", -1), ("weighed", None), ("sealed", 0.5)):
        memory.ingest(({"id": f"{verb}-{n}", "text": f"{verb} crate {n}"} for n in range(12)), episode=verb)
        clock.seconds += 60
        if reward:
            memory.reward(reward, episode=verb)
    memory.sleep()
    memory.validate("sealed-11", "superseded")
    view, settings = memory._workspace.view(), memory._workspace.settings.credit
    entries = sorted(view.derived(Catalogue).entries(), key=lambda entry: entry.schema.text)

    bulk = utilities.rewards(view, view.knowledge_index, np.array([entry.place for entry in entries]), settings)
    assert bulk.is_settled.tolist() == [True, False, True, True]
    for entry, merit, time, is_settled in zip(entries, *bulk, strict=True):
        assert not is_settled or (pytest.approx(merit), time) == entry.rewards(settings)
    assert np.sign(bulk.merits[bulk.is_settled]).tolist() == [1, -1, 0]
