import shutil
import subprocess

import pytest

from idadmin.stores.engine import journal
from tests.support.dashboard import MANAGE, environment
from tests.support.incidents import store_variables


@pytest.fixture
def idadmin(run, migrated_home):
    """Runs the command with the stores in `idadmin.env`, and checks its exit status."""
    shutil.copytree(migrated_home, run.home)

    def idadmin(*args, status=0):
        result = run(*args, env=idadmin.env)
        assert result.returncode == status, result.stdout + result.stderr
        assert "Traceback" not in result.stderr
        return result

    def add(name, db, writable=True):
        idadmin.env |= store_variables(name, db, writable)
        if writable:
            db.sql(journal.DEFINITION)

    idadmin.env, idadmin.add, idadmin.home = {}, add, run.home
    return idadmin


@pytest.fixture(scope="session")
def migrated_home(tmp_path_factory):
    home = tmp_path_factory.mktemp("migrated") / "home"
    subprocess.run([*MANAGE, "--help"], env=environment(home), check=True, capture_output=True)
    return home
