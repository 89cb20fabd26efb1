"""What went wrong in the memQL store: at least one case of every memql rule."""

from datetime import UTC, datetime, timedelta
from random import Random

from psycopg import Connection

from idadmin.demo.samples import concepts as c
from idadmin.demo.samples.concepts import write_vector, write_version
from idadmin.demo.samples.invent import FORMS, TOPICS, ago, digest, sentence, uuid


def write(db: Connection) -> None:
    random = Random("memql incidents")
    _safe_legacy_ids(db, random)
    _legacy_ids_that_need_a_decision(db)
    _duplicate_keys(db)
    _glued_ids(db)
    _malformed_ids(db)
    _ids_without_a_canonical_form(db)
    _unconventional_ids(db)
    _same_entities(db)
    _bare_references(db, random)


def _safe_legacy_ids(db: Connection, random: Random) -> None:
    """The old engine put a partition in front of every id. Each document names its space by such an id."""
    for number, topic in enumerate(TOPICS[:15]):
        space, document = f"default:{c.SPACE}:{topic}", f"default:{c.DOCUMENT}:{topic}-handbook"
        owner, days = c.USERS[number], 350 - 4 * number
        for version in range(1 + number % 2):
            payload = c.space_payload(topic.title(), owner, archived=version > 0)
            write_version(db, c.SPACE, space, payload, ago(days - 60 * version), "legacy-engine")
        handbook = {"title": f"{topic.title()} handbook", "spaceId": space, "text": sentence(random)}
        write_version(db, c.DOCUMENT, document, handbook, ago(days - 1), "legacy-engine")
        write_vector(db, c.DOCUMENT, document, ago(days - 1), "node_vectors_768")


def _legacy_ids_that_need_a_decision(db: Connection) -> None:
    for hours in (72, 48, 24, 0.2):
        run = {"status": "succeeded", "rowsExported": 48_000 - int(hours) * 11}
        write_version(db, c.RUN, f"default:{c.RUN}:nightly-export", run, ago(hours=hours), "export-cron")
    write_version(db, c.SPACE, f"north-lab:{c.SPACE}:assays", c.space_payload("Assays", c.USERS[7]), ago(310))
    write_version(db, c.USER, f"_system:{c.USER}:bootstrap", c.user_payload(99), ago(440), "legacy-engine")
    secret = {"name": "sms-key", "value": f"demo-secret-{digest('sms-key')[:24]}"}
    write_version(db, c.SECRET, f"default:{c.SECRET}:secret-global-sms-key", secret, ago(400), "legacy-engine")


def _duplicate_keys(db: Connection) -> None:
    # The new engine carried on under the right id.
    for prefix, revision, days in (("default:", 1, 330), ("default:", 2, 290), ("", 3, 120), ("", 4, 45)):
        payload = c.agent_payload("Researcher", c.USERS[4], revision)
        write_version(db, c.AGENT, f"{prefix}{c.AGENT}:researcher", payload, ago(days))
    write_vector(db, c.AGENT, f"default:{c.AGENT}:researcher", ago(290))
    write_vector(db, c.AGENT, f"{c.AGENT}:researcher", ago(45))

    # Two tenants, and two different things.
    for tenant, owner, days in (("north-lab", c.USERS[7], 320), ("south-lab", c.USERS[8], 305)):
        write_version(db, c.SPACE, f"{tenant}:{c.SPACE}:general", c.space_payload(f"All of {tenant}", owner), ago(days))

    # A revoked node still sends heartbeats under its old id: a careless merge would bring it back.
    node = f"{c.CLUSTER_NODE}:edge-west"
    c.write_cluster_node(db, f"default:{node}", "active", ago(300))
    c.write_cluster_node(db, node, "active", ago(170))
    c.write_cluster_node(db, node, "revoked", ago(12))
    c.write_cluster_node(db, f"default:{node}", "active", ago(3))


def _glued_ids(db: Connection) -> None:
    """The trainer put a user's full id into its agents' short ids, with or without the concept in front."""
    for number, front in ((1, ""), (2, ""), (3, f"{c.AGENT}:")):
        user, days = c.USERS[number], 260 - 20 * number
        trainer = f"{front}trainerAgent-_system:{user}"
        for revision in (1, 2, 3):
            payload = c.agent_payload("Trainer", user, revision)
            write_version(db, c.AGENT, trainer, payload, ago(days - 15 * revision), "training")
        for table in ("node_vectors", "node_vectors_768"):
            write_vector(db, c.AGENT, trainer, ago(days - 45), table)
        plan = {"goal": "Learn the style guide.", "ownerUserId": user, "training": {"trainerId": trainer}}
        for status, age in (("running", days - 16), ("done", days - 18)):
            write_version(db, c.PLAN, f"{c.PLAN}:train-{number}", plan | {"status": status}, ago(age), trainer)


def _malformed_ids(db: Connection) -> None:
    for name, id, days in (
        ("Translator", "translator", 190),
        ("Scheduler", f"{c.AGENT}:{c.AGENT}:scheduler", 140),
        ("Proofreader", f"{c.AGENT}:proofreader\N{NO-BREAK SPACE}", 65),
    ):
        write_version(db, c.AGENT, id, c.agent_payload(name, c.USERS[5]), ago(days), "agent-import")
    write_version(db, c.CHECKPOINT, "checkpoint:exec-42", {"step": 7}, ago(230), "automation")


def _ids_without_a_canonical_form(db: Connection) -> None:
    write_version(db, c.TASK, f"{c.TASK}:", {"title": "Untitled", "status": "open"}, ago(88), "planner")
    write_version(db, c.TASK, f"{c.PLAN}:office-move", {"title": "Book movers", "status": "done"}, ago(77), "planner")
    # A repair script cut a trainer's id down to the id of its user.
    write_version(db, c.AGENT, c.USERS[9], c.agent_payload("Trainer", c.USERS[9]), ago(205), "id-migration")


def _unconventional_ids(db: Connection) -> None:
    plan = {"goal": "Refine the forecast.", "ownerUserId": c.USERS[6]}
    write_version(db, c.PLAN, f"{c.PLAN}:forecast:refine:2", plan, ago(54), "planner")
    write_version(db, c.AGENT, f"{c.AGENT}:agent-concierge", c.agent_payload("Concierge", c.USERS[6]), ago(160))
    write_version(db, c.AGENT, f"{c.AGENT}:ga-5d41402a", c.agent_payload("Generalist", c.USERS[6]), ago(275))
    owner = c.USERS[10]
    for day in (datetime(2026, 3, date, 6, tzinfo=UTC) for date in (2, 3, 4)):
        id = f"{c.SPACE}:daily-{owner.removeprefix(f'{c.USER}:')}-{day:%F}"
        write_version(db, c.SPACE, id, c.daily_payload(owner, f"{day:%F}"), day, "daily-sweep")


def _same_entities(db: Connection) -> None:
    # A seed that ran at every restart.
    owner = c.USERS[0]
    for restart, short_id in enumerate(sorted(uuid(f"seed {number}") for number in range(5))):
        payload, at = c.agent_payload("Assistant", owner), ago(100 - 3 * restart)
        write_version(db, c.AGENT, f"{c.AGENT}:{short_id}", payload, at, "seeder", provenance=c.SEED)

    # One writer hashed the user's full id, and another the bare one.
    owner, day = c.USERS[11], datetime(2026, 5, 18, 6, tzinfo=UTC)
    for hours, (spelling, by) in enumerate(((owner, "daily-sweep"), (owner.removeprefix(f"{c.USER}:"), "web-client"))):
        id = c.daily_space(spelling, f"{day:%F}")
        write_version(db, c.SPACE, id, c.daily_payload(owner, f"{day:%F}"), day + timedelta(hours=hours), by)


def _bare_references(db: Connection, random: Random) -> None:
    """References by short id, enough to show in a sample."""
    for number in range(60):
        short_id, text, at = uuid(f"voice reply {number}"), sentence(random), ago(number / 2 + 1)
        write_version(db, c.UTTERANCE, f"{c.UTTERANCE}:{short_id}", {"text": text}, at, "voice-bridge")
        chunk = {"replyId": short_id, "index": 0, "text": text, "done": True}
        write_version(db, c.CHUNK, f"{c.CHUNK}:{uuid(short_id)}", chunk, at, "voice-bridge")
    for number, user in enumerate(c.USERS[30:]):
        assignee = uuid(f"assistant {user}")
        task = {"title": f"File the {FORMS[number % 10]}.", "assigneeId": assignee, "status": "open"}
        write_version(db, c.TASK, f"{c.TASK}:{uuid(f'imported {number}')}", task, ago(number + 2), "ticket-import")
