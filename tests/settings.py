"""The product's settings, with a scratch folder for state and none of the caller's stores."""

import os
import tempfile

for name in [name for name in os.environ if name.startswith("IDADMIN_")]:
    del os.environ[name]
scratch = tempfile.TemporaryDirectory(prefix="idadmin-tests-")
os.environ["IDADMIN_HOME"] = scratch.name

from idadmin.settings import *  # noqa: E402, F403
