"""Work that no test can observe, left out of pytest's process and of forked commands. A new interpreter does it all."""

import os

from deltacore_cli.core.settings import DEFAULT_MODEL
from deltacore_cli.models import hub


def take():
    _leave_writes_in_the_cache()
    _trust_the_usual_models()


def _leave_writes_in_the_cache():
    """Only a power cut tells the system's cache from the disk, and tests/store_format/crashes.py acts that out."""

    def check_descriptor(descriptor):
        os.fstat(descriptor)

    os.fsync = check_descriptor


def _trust_the_usual_models():
    """Each audit would hash the models. A test that damages one does it in a cache of its own."""
    is_damaged, usual_cache = hub.is_damaged, hub.folder(DEFAULT_MODEL).parent

    def is_damaged_in_another_cache(path, sha256, *, afresh=False):
        return is_damaged(path, sha256, afresh=afresh and not path.is_relative_to(usual_cache))

    hub.is_damaged = is_damaged_in_another_cache
