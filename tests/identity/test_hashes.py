import hashlib
import json
from pathlib import Path

import pytest

from idadmin.identity.digest import digest_id
from idadmin.identity.memql.hashes import canonical_json, daily_space_id, deterministic_id

CASES = json.loads(Path(__file__).with_name("memql_hashes.json").read_text())["cases"]


@pytest.mark.parametrize("case", CASES, ids=range(len(CASES)))
def test_every_known_answer_is_reproduced(case):
    fields = json.loads(case["input_json"])
    assert (canonical_json(fields), deterministic_id(fields)) == (case["canonical_json"], case["id"])


@pytest.mark.parametrize("prefix", ["", "v1:identity:user:", "_system:v1:identity:user:"])
def test_a_daily_space_hashes_its_owners_full_id(prefix):
    found = daily_space_id(f"{prefix}3f2b8c1e-7a4d-4e55-9c10-0b6d2e8f1a77", "2026-05-18")
    assert found == "c19b8295a2eb3af71944f502d0c9752750e45db142fde215c198e16304f8266b"


def test_our_own_ids_keep_their_encoding():
    digest = hashlib.sha1(b'["\\u00e9",{"a":1,"b":null}]').hexdigest()[:16]
    assert digest_id("plan", "é", {"b": None, "a": 1}) == f"plan-{digest}"


def test_different_inputs_give_different_ids():
    inputs = [("a|b", "c"), ("a", "b|c"), (["a", "b|c"],), (1,), ("1",), (None,), ("",), (), ("\ud800",)]
    assert len({digest_id("f", *each) for each in inputs}) == len(inputs)
