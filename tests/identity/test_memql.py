import json
import random
from pathlib import Path

import pytest

from idadmin.identity.memql import ids
from idadmin.identity.memql.ids import WHITE_SPACE, find_flaw, parse, short_id, spellings

CASES = json.loads(Path(__file__).with_name("memql_ids.json").read_text())["cases"]
AGENT = "v1:agents:agent"
CHUNK = "v1:cognition:text:chunk"


@pytest.mark.parametrize("case", CASES, ids=lambda case: repr(case["id"]))
def test_every_worked_case_gets_its_rule_and_target(case):
    flaw = find_flaw(case["concept"], case["id"])
    assert ((flaw.rule, flaw.target) if flaw else (None, None)) == (case["rule"], case["target"])


@pytest.mark.parametrize(
    ("stored", "rule", "marked", "short", "partition", "changes"),
    [
        (f"default:{AGENT}:a1", "legacy-partition", "default:", "a1", "default", False),
        (f"default:default:{AGENT}:a1", "legacy-partition", "default:default:", "a1", "default", True),
        (f" lab:{AGENT}:a1\n", "legacy-partition", "lab:", "a1", "lab", False),
        (f" lab:{AGENT}:default:{AGENT}: a1\n", "doubled-concept", f"default:{AGENT}:", "a1", "lab", True),
        (f"default:{AGENT}:p:q", "legacy-partition", "default:", "p:q", "default", False),
        ("agent-a1", "unqualified", "agent-a1", "agent-a1", None, False),
        (f"{AGENT}:a1\u3000", "padded-id", "\u3000", "a1", None, False),
        ("agent:a1", "entity-prefix", "agent:", "a1", None, True),
        ("t-_system:v1:identity:user:u1", "glued-id", "_system:v1:identity:user:", "t-u1", "_system", True),
        ("trainerAgent-a-b:v1:identity:user:u", "glued-id", "a-b:v1:identity:user:", "trainerAgent-u", "a-b", True),
        ("t-v1:identity:user:", "glued-id", "v1:identity:user:", None, None, True),
        (f"t-{CHUNK}:c1", "glued-id", "v1:cognition:text:", None, None, True),
        (f"{AGENT}:v1:identity:user:u1", "wrong-concept", "v1:identity:user:", None, None, True),
        (f"{AGENT}s:a1", "wrong-concept", f"{AGENT}s:", None, None, True),
        (f"{AGENT}:api-v2:2026:05:18", "colon-in-short-id", ":2026:05:", None, None, True),
        (f"{AGENT}:agent-ga-a1", "concept-prefix", "agent-ga-", "a1", None, True),
        (f"{AGENT}:agent-", "concept-prefix", "agent-", None, None, True),
    ],
)
def test_a_flaw_marks_the_fault_and_says_what_a_repair_drops(stored, rule, marked, short, partition, changes):
    flaw = find_flaw(AGENT, stored)
    assert (flaw.rule, stored[slice(*flaw.span)]) == (rule, marked)
    assert flaw.target == (short and f"{AGENT}:{short}")
    assert flaw.partition == partition
    assert (short != short_id(AGENT, stored)) == changes
    assert flaw.drops_tenant == (partition in ("lab", "a-b"))


@pytest.mark.parametrize("short", ["agents-1", "agent", "agentic", "gap-1", "Agent-1", "a1\x1f", "a1\u200b", "default"])
def test_look_alikes_are_healthy(short):
    assert find_flaw(AGENT, f"{AGENT}:{short}") is None


def test_a_concept_of_four_segments_is_split_by_its_column():
    assert find_flaw(CHUNK, f"default:{CHUNK}:c1").target == f"{CHUNK}:c1"
    assert find_flaw(CHUNK, "chunk:c1").target == f"{CHUNK}:c1"
    assert short_id(CHUNK, f"_system:{CHUNK}:c1") == "c1"


def test_the_payloads_kind_is_no_prefix_unless_the_engine_writes_it():
    flaw = find_flaw(AGENT, f"{AGENT}:tutor-a1", "tutor")
    assert (flaw.rule, flaw.target, flaw.is_error) == ("kind-prefix", f"{AGENT}:a1", False)
    assert find_flaw(AGENT, f"{AGENT}:-a1", "") is None
    assert find_flaw(AGENT, f"{AGENT}:trainerAgent-u1", "trainerAgent") is None
    assert find_flaw("v1:billing:accountEntitlement", "v1:billing:accountEntitlement:accountEntitlement-1") is None


def test_white_space_is_exactly_gos():
    python = {char for char in map(chr, range(0x3100)) if char.isspace()}
    assert set(WHITE_SPACE) == python - set("\x1c\x1d\x1e\x1f")


def test_no_target_has_an_error_of_its_own():
    parts = [f"{AGENT}:", AGENT, "default:", "_system:", "lab:", "agent:", "agent-", "train-", "v1:identity:user:"]
    parts += [" ", "\n", ":", "a1", "-", "v2", "tutor-"]
    chance, targets = random.Random(1), 0
    for _ in range(30_000):
        stored = "".join(chance.choices(parts, k=chance.randint(0, 6)))
        flaw = find_flaw(AGENT, stored, "tutor")
        if flaw is None:
            assert stored == f"{AGENT}:{short_id(AGENT, stored)}"
            continue
        assert 0 <= flaw.span[0] <= flaw.span[1] <= len(stored), stored
        if flaw.target:
            targets += 1
            again = find_flaw(AGENT, flaw.target, "tutor")
            assert again is None or (flaw.is_error and not again.is_error), stored
    assert targets > 3000


@pytest.mark.parametrize(
    ("text", "parsed"),
    [
        (f" lab:{AGENT}:a:b\n", ("lab", AGENT, "a:b")),
        (f"{AGENT}:{AGENT}:a1", (None, AGENT, f"{AGENT}:a1")),
        (f"{CHUNK}:c1", (None, "v1:cognition:text", "chunk:c1")),
        (AGENT, (None, AGENT, "")),
        ("t-v1:identity:user:u1", (None, None, "t-v1:identity:user:u1")),
    ],
)
def test_an_id_without_a_row_parses_as_in_memql(text, parsed):
    assert parse(text) == parsed


def test_the_spellings_of_a_target_hold_every_worked_error():
    for case in CASES:
        if case["target"] and case["rule"] != "concept-prefix":
            assert case["id"].replace("north-lab:", "default:") in spellings(case["target"])


def test_spellings_start_verbatim_and_all_mean_the_same_id():
    found = spellings("trainerAgent-u1", AGENT)
    assert found[0] == "trainerAgent-u1"
    assert {flaw.target for form in found if (flaw := find_flaw(AGENT, form))} == {f"{AGENT}:trainerAgent-u1"}


@pytest.mark.parametrize("concept", [AGENT, CHUNK, "system.migration"])
def test_ids_that_share_a_front_get_the_flaw_that_each_has_by_itself(concept):
    chance = random.Random(1)
    parts = [concept, concept, "default", "lab", " lab", "agent", "t-v1:identity:user", "train-x", "a1", "a1 ", "", "#"]
    for _ in range(5000):
        front = ":".join(chance.choices(parts, k=chance.randint(1, 3)))
        stored = f"{front}:{concept}:{chance.choice(parts)}"
        assert find_flaw(concept, stored) == ids._IdParser(concept, stored).flaw(), stored
