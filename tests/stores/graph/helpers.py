"""Events as a pipeline writes them. The ids are worked out here, apart from the product's recipes."""

import hashlib

from idadmin.stores.graph.rules import RULES
from tests.support.stores import audited

ALL_RULES = [rule.name for rule in RULES]


def digest(*inputs):
    return hashlib.sha1("|".join(inputs).encode()).hexdigest()[:16]


def decision(rationale, /, files=("a.py", "b.py"), volk="U:Ar", **changes):
    right_id = f"dec:{volk}:{digest(volk, rationale, ','.join(files))}"
    return _without_nulls({"id": right_id, "volk": volk, "rationale": rationale, "files": list(files)} | changes)


def artifact(content, /, thread="thread-1", **changes):
    right_id = f"{thread}:plan:note:{digest(thread, 'plan', 'note', content)}"
    inputs = {"thread_id": thread, "stage": "plan", "type": "note", "content": content}
    return _without_nulls({"id": right_id} | inputs | changes)


def audit(store, rules=ALL_RULES):
    return audited(store, rules)


def _without_nulls(properties):
    return {name: value for name, value in properties.items() if value is not None}
