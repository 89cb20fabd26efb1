"""The rules of a mesh, in the words that pages, commands and the docs use."""

from idadmin.stores.types import Rule

KEY = "key"

DUPLICATE_PATH = Rule(
    name="duplicate-path",
    severity="error",
    meaning="Several live rows of one table have the same path, each split differently into namespace and id.",
    harm="A read returns either row, edits seem to vanish, history forks, and one delete removes them all.",
    writer="Code that splits a path at its last slash, instead of writing back the key that it read.",
    fix="Merge the rows and their histories under one key.",
    repair="merge",
    family=KEY,
)
SPLIT_HISTORY = Rule(
    name="split-history",
    severity="error",
    meaning="A path has one live row, and history under another key.",
    harm="History is read by path, so it mixes the chains, and a restore can pick a version of the wrong one.",
    writer="A duplicate that was deleted and written again, or a key that was changed by hand without its history.",
    fix="Merge the histories under one key.",
    repair="merge",
    family=KEY,
)
WRONG_SPLIT = Rule(
    name="wrong-split",
    severity="error",
    meaning="The only row at a path is stored under another key than its own content names.",
    harm="It is listed under the wrong parent, and the next write under the right key makes a duplicate.",
    writer="Code that splits a path at its last slash, although a model's id holds slashes.",
    fix="Rekey the row and its history to the key that its content names.",
    repair="rekey",
    family=KEY,
)
LOST_NODE = Rule(
    name="lost-node",
    severity="error",
    meaning="A path has history under several keys, and no live row.",
    harm="The node is gone, although whoever deleted it may have meant to remove only its duplicate.",
    writer="A delete by path, which takes every row of a duplicate.",
    fix="Restore the node from its history, or ignore the finding if it was meant to go.",
    repair="restore",
    family=KEY,
)
VERSION_BEHIND_HISTORY = Rule(
    name="version-behind-history",
    severity="error",
    meaning="A live row's version is below the highest version in its history.",
    harm="Edits succeed, but do not reach history while their numbers are taken, so they cannot be restored.",
    writer="A node that was deleted and created again, and counts from 1 beside its old history.",
    fix="Lift the version above the top of its history.",
    repair="lift",
)
CASE_TWIN = Rule(
    name="case-twin",
    severity="warning",
    meaning="Paths in one table differ only by letter case.",
    harm="They are separate nodes, but the application's queries ignore case, so a search or a listing mixes them up.",
    writer="An import or a client that changes the case of a path.",
    fix=(
        "In the application, copy what matters into one of the nodes. Remove the other only if nothing lies below "
        "either and it is no group: a delete takes all that is below a path, and a group's memberships. Never delete "
        "a twin that is a User or Space root, as that drops the schema that both share."
    ),
)
MISPLACED_ROW = Rule(
    name="misplaced-row",
    severity="warning",
    meaning="A row is in another table or schema than its path picks.",
    harm="The application looks for it elsewhere, so it can neither read nor delete it.",
    writer="An import or a migration that wrote to the table directly, or a release with other routing.",
    fix=(
        "Stop the portal, then move the row in SQL, by its namespace and id, unless the right table has that path "
        "already. A running portal would take the DELETE for the end of the real node, and a delete in the application "
        "hits the real node and all below it. A grant needs a path under _Access, and moving it into the access table "
        "turns it on."
    ),
)
STALE_MIRROR = Rule(
    name="stale-mirror",
    severity="warning",
    meaning="A row in the auth mirror has no source row under the same key.",
    harm="Sign-in and permission look-ups still see a user, group, role or token that is gone.",
    writer="A key or type that was changed in SQL: the mirror trigger leaves the old row behind.",
    fix=(
        "Stop the portal, then delete the mirror's row in SQL, by its namespace and id. A running portal would take "
        "the DELETE for the end of that path, although the node may live on under another key. Never delete the path "
        "in the application: that hits the live node, and at a User or Space root drops its schema."
    ),
)

KEY_RULES = (DUPLICATE_PATH, SPLIT_HISTORY, WRONG_SPLIT, LOST_NODE)
RULES = (*KEY_RULES, VERSION_BEHIND_HISTORY, CASE_TWIN, MISPLACED_ROW, STALE_MIRROR)
