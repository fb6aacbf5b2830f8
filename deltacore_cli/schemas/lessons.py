"""Schemas whose unit is an error, a command or some files, and not the template of one kind of event."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from deltacore_cli.episodes.cochanges import FileGroup
from deltacore_cli.episodes.habits import Habits, Succession, UsualCommand
from deltacore_cli.schemas import known_errors, worth
from deltacore_cli.schemas.catalogue import schema_id
from deltacore_cli.schemas.patterns import Patterns
from deltacore_cli.schemas.wording import code, listed
from deltacore_cli.schemas.worth import Tells
from store_format.knowledge import Knowledge, Link, Schema
