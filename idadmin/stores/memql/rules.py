"""Every memQL rule, in the words that pages, commands and the docs use."""

from idadmin.stores.types import Rule

KEY = "key"
_UNREACHABLE = "A lookup by the canonical id misses the node, and the next write under that id starts a second one."
_REKEY = "Rekey it to the canonical id. Its versions, heartbeat, vectors and references move with it."
_GIVE_AN_ID = "Rekey this concept's rows to an id that you give."

_ALL = (
    Rule(
        "duplicate-key",
        "error",
        meaning="Several stored ids of one concept have the same canonical id.",
        harm="The node's history is split, so readers see different current states depending on how they spell its id.",
        writer="Two writers, or two releases of one, that spell the id differently.",
        fix="Merge every version under the canonical id, and choose whose content stays current. If "
        "two tenants own them for different things, give each an id of its own instead.",
        repair="merge",
        family=KEY,
    ),
    Rule(
        "legacy-partition",
        "error",
        meaning="The id starts with a partition, such as default:, _system: or a tenant's name.",
        harm=_UNREACHABLE,
        writer="An engine from before partitions were dropped, or a client that kept such an id.",
        fix=_REKEY + " While such an engine still runs, leave it: to that engine, the prefix is right.",
        repair="rekey",
        family=KEY,
    ),
    Rule(
        "unqualified",
        "error",
        meaning="The id is a bare short id, without its concept in front.",
        harm=_UNREACHABLE,
        writer="An import or a script that writes to the table without going through the engine.",
        fix=_REKEY,
        repair="rekey",
        family=KEY,
    ),
    Rule(
        "doubled-concept",
        "error",
        meaning="The concept stands in the id more than once.",
        harm=_UNREACHABLE,
        writer="A caller that passed a full id where a short id was expected.",
        fix=_REKEY,
        repair="rekey",
        family=KEY,
    ),
    Rule(
        "glued-id",
        "error",
        meaning="Another node's full id is glued into the short id, as in trainerAgent-_system:v1:identity:user:u1.",
        harm="memQL's parser takes the glued part for the id, so the node is mistaken for the other one.",
        writer="Code that builds a short id from a prefix and another node's full id, instead of its short id.",
        fix="Rekey it to the id that keeps the prefix and the other node's short id.",
        repair="rekey",
        family=KEY,
    ),
    Rule(
        "entity-prefix",
        "error",
        meaning="The entity's name and a colon stand before the short id, as in checkpoint:exec-42.",
        harm="The engine refuses to update a short id with a colon, and a lookup by the canonical id misses the node.",
        writer="Code that qualifies an id with the entity's name instead of the whole concept.",
        fix=_REKEY,
        repair="rekey",
        family=KEY,
    ),
    Rule(
        "padded-id",
        "error",
        meaning="The id or its short id starts or ends with white space.",
        harm="The engine trims the ids that it is asked for, so no lookup reaches this one.",
        writer="An import or a script that did not trim its input.",
        fix=_REKEY,
        repair="rekey",
        family=KEY,
    ),
    Rule(
        "empty-short-id",
        "error",
        meaning="Nothing follows the concept in the id.",
        harm="Every write with a missing id lands here, so unrelated things can share one history.",
        writer="A caller that passed an empty or unset id.",
        fix=_GIVE_AN_ID,
        repair="rekey",
        family=KEY,
    ),
    Rule(
        "wrong-concept",
        "error",
        meaning="The id names another concept than the one that its rows are stored under.",
        harm="It is parsed as a node of the other concept, and collides with that node if it is ever written.",
        writer="A caller that reused a related node's full id.",
        fix=_GIVE_AN_ID,
        repair="rekey",
        family=KEY,
    ),
    Rule(
        "shared-id",
        "error",
        meaning="One id has rows under several concepts, and it does not belong to this one.",
        harm="Two nodes share one history: a read by id returns whichever of them was written last.",
        writer="A migration that cut a glued id down to the other node's id, or a caller that reused one.",
        fix=_GIVE_AN_ID + " The other concept's rows stay.",
        repair="rekey",
        family=KEY,
    ),
    Rule(
        "colon-in-short-id",
        "warning",
        meaning="The short id holds a colon.",
        harm="The conventions allow it, but today's engine refuses to update such a node.",
        writer="Code that joins the parts of a short id with colons.",
        fix="If the node is still to be updated, rekey it to an id that you give, and have its writer use that id too.",
        repair="rekey",
    ),
    Rule(
        "concept-prefix",
        "warning",
        meaning="The short id starts with its entity's name or a reserved prefix, such as agent- or sess-.",
        harm="None by itself. A writer that follows the conventions would store the same thing under another id.",
        writer="Code that repeats the node's type in its short id.",
        fix="Usually, leave it. Rekey it only if no client, token or table holds its short id, and change its writer "
        "at the same time: either alone starts a second node.",
        repair="rekey",
    ),
    Rule(
        "kind-prefix",
        "warning",
        meaning="The short id starts with the node's own payload.kind and a dash, as older daily spaces do.",
        harm="The engine looks for a daily space under its deterministic id, and makes a second one if it finds none.",
        writer="Code that composes readable short ids instead of deterministic ones.",
        fix="A daily space goes to the id that the engine's recipe gives. Rekey any other node only if nothing holds "
        "its short id, and change its writer at the same time.",
        repair="rekey",
    ),
    Rule(
        "same-entity",
        "warning",
        meaning="Several valid ids stand for one seeded agent of an owner, or for one owner's daily space of a date.",
        harm="The owner sees the same thing several times, and its later changes are spread over the copies.",
        writer="A seed that runs at every start, or writers that hash different spellings of the user's id.",
        fix="If they really are one thing, merge them under the id that their writer uses now, or it makes another.",
        repair="merge",
    ),
    Rule(
        "bare-reference",
        "warning",
        meaning="A field holds bare short ids where full ids are expected: in replyId, or mixed with full ids.",
        harm="A comparison with the full id misses these nodes, and a rekey cannot safely rewrite them.",
        writer="A writer that stores the short id where the others store the full one.",
        fix="Make the writers agree on the spelling that the field's readers expect: full in replyId, but bare in some "
        "fields, such as domainId and requestId. A bare id does not say which concept it means, so none is rewritten.",
    ),
)

RULES = {rule.name: rule for rule in _ALL}
