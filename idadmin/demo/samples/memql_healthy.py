"""The healthy part of the memQL store, with the look-alikes that no rule may report."""

from datetime import timedelta
from random import Random

from psycopg import Connection

from idadmin.demo.samples import concepts as c
from idadmin.demo.samples.concepts import write_vector, write_version
from idadmin.demo.samples.invent import FORMS, TOPICS, ago, digest, edit_times, sentence, uuid


def write(db: Connection) -> None:
    random = Random("memql")
    _identities(db, random)
    agents = _agents(db, random)
    _conversations(db, random, agents)
    _daily_spaces(db)
    _plans(db, random, agents)
    _knowledge(db, random)
    _platform(db)


def _identities(db: Connection, random: Random) -> None:
    for number, user in enumerate(c.USERS):
        write_version(db, c.USER, user, c.user_payload(number), ago(430 - number), "sign-up")
    for number in range(150):
        id, user, at = f"{c.AUTH_SESSION}:{uuid(f'session {number}')}", random.choice(c.USERS), ago(number / 3 + 1)
        session = {"userId": user, "tokenHash": digest(id), "revoked": False}
        write_version(db, c.AUTH_SESSION, id, session, at, user)
        if number % 5 == 0:
            write_version(db, c.AUTH_SESSION, id, session | {"revoked": True}, at + timedelta(hours=6), user)
            code = {"userId": user, "code": f"{random.randrange(10**6):06}", "codeHash": digest(f"code {number}")}
            write_version(db, c.AUTH_CODE, f"{c.AUTH_CODE}:{uuid(f'code {number}')}", code, at, "sign-in")


def _agents(db: Connection, random: Random) -> list[str]:
    agents = [f"{c.AGENT}:{uuid(f'assistant {user}')}" for user in c.USERS[1:]]
    for agent, user in zip(agents, c.USERS[1:], strict=True):
        for revision, at in enumerate(edit_times(random, 5), 1):
            write_version(db, c.AGENT, agent, c.agent_payload("Assistant", user, revision), at, user, provenance=c.SEED)
        write_vector(db, c.AGENT, agent, at)
    for user in c.USERS[20:30]:
        trainer = f"{c.AGENT}:trainerAgent-{user.removeprefix(f'{c.USER}:')}"
        write_version(db, c.AGENT, trainer, c.agent_payload("Trainer", user), ago(random.uniform(5, 60)), "training")
    return agents


def _conversations(db: Connection, random: Random, agents: list[str]) -> None:
    for number in range(80):
        space, user, agent = f"{c.SPACE}:{uuid(f'space {number}')}", random.choice(c.USERS), random.choice(agents)
        name, at = f"{random.choice(TOPICS).title()} {random.choice(FORMS)}", ago(random.uniform(2, 300))
        write_version(db, c.SPACE, space, c.space_payload(name, user), at, user)
        for turn in range(random.randint(4, 24)):
            at += timedelta(seconds=random.randint(5, 400))
            utterance, text = f"{c.UTTERANCE}:{uuid(f'{space} {turn}')}", sentence(random)
            payload = {"spaceId": space, "text": text, "requestId": uuid(f"request {space} {turn // 2}")}
            write_version(db, c.UTTERANCE, utterance, payload, at, agent if turn % 2 else user)
            if turn % 2:
                chunk = {"replyId": utterance, "spaceId": space, "index": 0, "text": text, "done": True}
                write_version(db, c.CHUNK, f"{c.CHUNK}:{uuid(utterance)}", chunk, at, agent)


def _daily_spaces(db: Connection) -> None:
    for user in c.USERS[40:48]:
        for day in map(ago, range(1, 6)):
            date = f"{day:%F}"
            write_version(db, c.SPACE, c.daily_space(user, date), c.daily_payload(user, date), day, "daily-sweep")


def _plans(db: Connection, random: Random, agents: list[str]) -> None:
    for number in range(60):
        plan, user, at = f"{c.PLAN}:{uuid(f'plan {number}')}", random.choice(c.USERS), ago(random.uniform(3, 200))
        tasks = [f"{c.TASK}:{uuid(f'{plan} {step}')}" for step in range(3)]
        steps = [{"taskId": task, "order": order} for order, task in enumerate(tasks, 1)]
        write_version(db, c.PLAN, plan, {"goal": sentence(random), "ownerUserId": user, "steps": steps}, at, user)
        for task in tasks:
            payload = {"planId": plan, "title": sentence(random), "assigneeId": random.choice(agents)}
            for hours, status in enumerate(("open", "running", "done")[: random.randint(1, 3)]):
                write_version(db, c.TASK, task, payload | {"status": status}, at + timedelta(hours=hours), "planner")
        run = f"{c.RUN}:{uuid(f'run {number}')}"
        for minutes, status in enumerate(("queued", "running", "succeeded")):
            write_version(db, c.RUN, run, {"planId": plan, "status": status}, at + timedelta(minutes=minutes), "worker")
        write_version(db, c.CHECKPOINT, f"{c.CHECKPOINT}:exec-{number + 100}", {"runId": run, "step": 3}, at, "worker")


def _knowledge(db: Connection, random: Random) -> None:
    for number in range(250):
        id, topic = f"{c.DOCUMENT}:{digest(f'document {number}')}", random.choice(TOPICS)
        for at in edit_times(random, 3):
            document = {"title": f"{topic.title()} {FORMS[number % 10]}", "domainId": topic, "text": sentence(random)}
            write_version(db, c.DOCUMENT, id, document, at, "indexer")
        if number % 50 == 0:
            write_version(db, c.DOCUMENT, id, {"id": id, "deleted": True}, at + timedelta(hours=2), "retention")
        else:
            write_vector(db, c.DOCUMENT, id, at, "node_vectors_768")
    for number in range(40):
        lead = {"company": f"Prospect {number + 1}", "contact": {"phone": f"+1 303 555 01{number:02}"}, "stage": "new"}
        write_version(db, c.LEAD, f"{c.LEAD}:{uuid(f'lead {number}')}", lead, ago(number * 2 + 1), "crm-sync")


def _platform(db: Connection) -> None:
    for name in ("smtp-key", "webhook-signing", "openrouter-key"):
        for days in (320, 140):
            secret = {"name": name, "value": f"demo-secret-{digest(f'{name} {days}')[:24]}"}
            write_version(db, c.SECRET, f"{c.SECRET}:secret-global-{name}", secret, ago(days), "setup")
    for name, value in (("locale", "en-US"), ("time-zone", "UTC")):
        write_version(db, c.VARIABLE, f"{c.VARIABLE}:var-global-{name}", {"name": name, "value": value}, ago(320))
    for name in ("calendar", "mail", "tickets"):
        connector = {"endpoint": f"https://{name}.example", "handshake": {"phrase": f"demo-{digest(name)[:16]}"}}
        write_version(db, c.CONNECTOR, f"{c.CONNECTOR}:{name}", connector, ago(210), "setup")
    for name in ("agent-1", "core-2", "edge-east", "edge-north"):
        for at in (ago(180), ago(minutes=1)):
            c.write_cluster_node(db, f"{c.CLUSTER_NODE}:{name}", "active", at)
    for module in ("cognition", "identity", "planner"):
        for check in range(200):
            state = {"ready": check % 37 > 0, "checks": check + 1}
            write_version(db, c.READINESS, f"{c.READINESS}:{module}", state, ago(hours=200 - check), "health-check")
