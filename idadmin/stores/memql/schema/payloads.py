"""What a payload says about its node: whether it is deleted, and what it is called."""

from psycopg import sql

from idadmin.content import Content
from idadmin.content.masking import Masker
from idadmin.content.values import Masked
from idadmin.stores.postgres import compose, joined

# The fields that memQL's own views take a row's name from, in their order, and then a plan's.
NAME_FIELDS = ("name", "title", "label", "displayName", "slug", "goal")
LONGEST_NAME = 1000  # A longer text is no name. To cut it could hide from the masker what marks a secret.
PAYLOAD = sql.SQL("t.payload")


def is_deleted(payload: sql.Composable = PAYLOAD) -> sql.SQL:
    """Return the condition for a tombstone, never NULL. A node is deleted if its current row is one."""
    return compose("coalesce({} -> 'deleted' = 'true', false)", payload)


def name_field(payload: sql.Composable = PAYLOAD) -> sql.SQL:
    """Return SQL for the first of the name fields that holds a short text other than blanks, or NULL."""
    case = (
        "WHEN jsonb_typeof({0} -> {1}) = 'string' AND btrim({0} ->> {1}) <> '' AND length({0} ->> {1}) <= {2} THEN {1}"
    )
    cases = (compose(case, payload, sql.Literal(field), LONGEST_NAME) for field in NAME_FIELDS)
    return compose("CASE {} END", joined(cases, " "))


def display_name(payload: sql.Composable = PAYLOAD) -> sql.SQL:
    """Return SQL for the display name, or NULL. It is not masked: show and match only `masked_name`, or `Row.name`."""
    return compose("({} ->> {})", payload, name_field(payload))


def masked_name(field: str, name: str, content: Content | Masker) -> str:
    """Return a name as this content shows it in that field. For many names, pass the content's masker."""
    shown = (content if isinstance(content, Masker) else Masker(content)).mask({field: name})
    value = shown[field] if isinstance(shown, dict) else shown
    return value.shown if isinstance(value, Masked) else name
