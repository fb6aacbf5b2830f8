"""A schema as a sentence."""

from collections.abc import Sequence

from store_format.knowledge import Schema


def worded(schema: Schema) -> Schema:
    """The schema, with a text that says what its other fields do."""
    record, decision = _record(schema), schema.decision
    if schema.origin != "learned":
        clauses = [decision, record]
    elif schema.form == "pattern" and schema.failures and decision not in (None, schema.pattern):
        clauses = [record, f"succeeded after '{decision}'" if schema.successes else f"'{decision}' worked next"]
    else:
        clauses = [record]
    said = "; ".join(filter(None, clauses))
    return schema._replace(text=f"{schema.pattern}: {said}" if said else schema.pattern)


def gist(schema: Schema) -> str:
    """What it is about. That of a learned one is without its counts, so that its vector outlasts them."""
    return ": ".join(filter(None, (schema.pattern, schema.decision))) if schema.origin == "learned" else schema.text


def joined(form: str, patterns: Sequence[str]) -> str:
    """The pattern of a procedure."""
    if form == "conditional":
        otherwise = f", else {patterns[2]}" if patterns[2:] else ""
        return f"if '{patterns[0]}' fails, {patterns[1]}{otherwise}"
    return ", then ".join(patterns) if form == "sequence" else f"{' and '.join(patterns)}, in any order"


def _record(schema: Schema) -> str | None:
    tried = schema.successes + schema.failures
    if schema.failures:
        how = " with" if schema.error_count >= schema.failures else f", {schema.error_count:,} of them with"
        return f"failed {schema.failures:,} of {_times(tried)}" + (f"{how} '{schema.error}'" if schema.error else "")
    if schema.successes:
        return f"succeeded {schema.successes:,} of {_times(tried)}"
    return f"seen {_times(schema.support)}" if schema.support else None


def _times(count: int) -> str:
    return "1 time" if count == 1 else f"{count:,} times"
