"""The product's settings, with a scratch folder for state and none of the caller's stores."""

import atexit
import os
import tempfile

for name in [name for name in os.environ if name.upper().startswith("IDADMIN_")]:
    del os.environ[name]
scratch = tempfile.TemporaryDirectory(prefix="idadmin-tests-")
atexit.register(scratch.cleanup)
os.environ["IDADMIN_HOME"] = scratch.name

from idadmin.settings import *  # noqa: E402, F403

PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
