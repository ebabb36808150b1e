"""Keys for work that is kept: they stay the same across releases until a fact, or the stated version, changes."""

import hashlib
import json
from dataclasses import fields
from typing import Any


def cache_key(version: int, **facts: object) -> str:
    """A digest of plain data. A fact that is None is left out, so that a new one does not change old keys."""
    stated = {name: value for name, value in facts.items() if value is not None}
    return hashlib.sha256(json.dumps([version, stated], sort_keys=True).encode()).hexdigest()[:32]


def changed_fields(settings: Any) -> dict[str, object]:
    """The fields of a dataclass that are not at their defaults. A new option then leaves old keys as they were."""
    values = {field: getattr(settings, field.name) for field in fields(settings)}
    return {field.name: value for field, value in values.items() if value != field.default}
