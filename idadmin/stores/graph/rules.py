"""What can be wrong with an event."""

from idadmin.stores.types import Rule

DUPLICATE_EVENT = Rule(
    "duplicate-event",
    "error",
    meaning="Several nodes of one label have equal inputs, so they are one event.",
    harm="Queries count the event several times, and its edges are spread over the copies.",
    writer="A pipeline that makes ids from a UUID, a time or a counter, or that writes with CREATE instead of MERGE.",
    fix="Mend the writer. Then move the edges to one node with the digest id, and delete the other nodes.",
    family="event-id",
)
NON_DIGEST_ID = Rule(
    "non-digest-id",
    "error",
    meaning="An event's id is missing, or does not have the form of a digest id.",
    harm="MERGE does not find the event, so every run of the pipeline adds another copy.",
    writer="A pipeline that makes ids from a UUID, a time or a counter.",
    fix="Mend the writer. Then set the node's id to the one that its inputs give.",
    family="event-id",
)
DIGEST_MISMATCH = Rule(
    "digest-mismatch",
    "warning",
    meaning="An event has a digest id that its inputs do not give, or it lacks one of its inputs.",
    harm="The id vouches for content that the node no longer holds, and the next run writes over the edit.",
    writer="Something that edits an event in place, or a writer with a recipe that idadmin does not know.",
    fix="Write edited content as a new event. If the writer has another list of inputs, add its recipe.",
    family="event-id",
)
ORPHAN_EVENT = Rule(
    "orphan-event",
    "warning",
    meaning="An event has no edges.",
    harm="No query that follows edges from a volk or a thread finds the event.",
    writer="A writer that stores the volk as a property instead of an edge, or that stops after writing the node.",
    fix="Mend the writer. Then add the missing edge, or delete the event if it is a leftover.",
)
RULES = (DUPLICATE_EVENT, NON_DIGEST_ID, DIGEST_MISMATCH, ORPHAN_EVENT)
