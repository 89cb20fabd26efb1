import re
from pathlib import Path

import idadmin


def test_outside_the_stores_only_the_service_calls_an_engine():
    source = Path(idadmin.__file__).parent
    callers = {path.relative_to(source) for path in source.rglob("*.py") if re.search(r"\.engine\b", path.read_text())}
    assert {str(path) for path in callers if path.parts[0] != "stores"} == {"repairs/service.py"}
