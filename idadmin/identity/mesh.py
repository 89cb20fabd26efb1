"""Mesh paths and keys. A key gives one path, but a path never tells its key: an id may hold slashes."""

import re
from collections.abc import Sequence

Key = tuple[str, str]  # namespace, id

NODE_TABLE = "mesh_nodes"
HISTORY_TABLE = "mesh_node_history"
ACCESS_TABLE = "access"
MIRROR_SCHEMA = "auth"
MARKER_SCHEMA = "admin"
MARKER_KEY = ("", "db_version")  # The migration marker, which no path leads to.
LANGUAGE_MODEL = "LanguageModel"
SATELLITE_TABLES = {
    "_Activity": "activities",
    "_UserActivity": "user_activities",
    "_Thread": "threads",
    "_ThreadMessage": "threads",
    "_Access": ACCESS_TABLE,
    "_Comment": "annotations",
    "_Approval": "annotations",
    "_Tracking": "annotations",
    "_Notification": "notifications",
    "Source": "code",
    "Test": "code",
}
NODE_TABLES = (NODE_TABLE, *sorted(set(SATELLITE_TABLES.values())))
MIRRORED_TYPES = frozenset({"User", "Group", "Role", "VUser", "ApiToken", "Space", "GroupMembership"})
GRANT = "AccessAssignment"
GROUP_TYPES = frozenset({"Group", "GroupMembership"})
REBUILDING_TYPES = frozenset({"Role", "PartitionAccessPolicy", *GROUP_TYPES})
LONGEST_FIRST = [(name.lower(), SATELLITE_TABLES[name]) for name in sorted(SATELLITE_TABLES, key=len, reverse=True)]

_REGISTERED_SCHEMAS = {"_access": "system_access"}
_IDENTIFIER_BYTES = 63
_LONGEST_LINK = 1000
_NOT_IN_LINKS = re.compile("://|[\0\n\ud800-\udfff]")


def path_of(key: Sequence[str]) -> str:
    namespace, node_id = key
    return f"{namespace}/{node_id}" if namespace else node_id


def keys_of(path: str) -> list[Key]:
    """Every key that gives this path, shortest namespace first."""
    return [("", path), *((path[:at], path[at + 1 :]) for at, char in enumerate(path) if char == "/" and at > 0)]


def gives_path(key: Sequence[str], path: str) -> bool:
    return len(key) == 2 and path_of(key) == path


def could_be_path(text: str) -> bool:
    """Whether a string in a content is worth looking up as a path: one line of modest length, and no URL."""
    return 0 < len(text) <= _LONGEST_LINK and not _NOT_IN_LINKS.search(text)


def folder_of(path: str) -> str:
    """The folder that shows this path. A leading slash belongs to the first segment, as the root's path is empty."""
    return path[: max(path.rfind("/"), 0)]


def prefix_of(folder: str) -> str:
    """What every path in this folder starts with."""
    return f"{folder}/" if folder else ""


def child_of(folder: str, path: str) -> str:
    """The entry of this folder that is the path or leads to it."""
    end = path.find("/", len(folder) + 1)
    return path if end < 0 else path[:end]


def schema_of(path: str) -> str | None:
    """The schema that a path picks; None where only the application's register of partitions knows."""
    # Letter by letter, as .NET does: str.lower() expands "İ" and gives a final sigma its own form.
    partition = "".join(char if char == "İ" else char.lower() for char in path.partition("/")[0])
    if not partition or partition.startswith("_"):
        return _REGISTERED_SCHEMAS.get(partition)
    return partition.encode()[:_IDENTIFIER_BYTES].decode(errors="ignore")


def table_of(path: str) -> str:
    """The table in which the application looks for this node. Reads go by the path alone, whatever the type."""
    segments = path.lower().split("/")
    return next((table for segment, table in LONGEST_FIRST if segment in segments), NODE_TABLE)


def named_key(path: str, node_type: str | None, content_id: str | None, provider_ref: str | None) -> Key | None:
    """The key that a LanguageModel's `id` and `providerRef` name, if that key gives this path."""
    if node_type != LANGUAGE_MODEL or not content_id:
        return None
    namespace = provider_ref or path.removesuffix(content_id).removesuffix("/")
    key = (namespace, content_id)
    return key if gives_path(key, path) else None


def is_marker(schema: str, table: str, path: str) -> bool:
    return (schema, table, path) == (MARKER_SCHEMA, NODE_TABLE, path_of(MARKER_KEY))


def is_mirrored(node_type: str | None) -> bool:
    """Whether a trigger copies such rows to the mirror schema, where a rekey would leave the old key for good."""
    return node_type in MIRRORED_TYPES


def rebuilds_permissions(node_type: str | None, table: str) -> bool:
    """Whether writing this row makes a trigger rebuild the permission tables."""
    return node_type in REBUILDING_TYPES or table == ACCESS_TABLE


def carries_permissions(path: str, node_type: str | None, table: str) -> bool:
    """Whether someone's access may depend on this row's key."""
    return rebuilds_permissions(node_type, table) or node_type == GRANT or path.lower().split("/")[-1] == "_policy"
