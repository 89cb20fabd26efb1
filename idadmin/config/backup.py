"""Copies a SQLite state, as of one instant, while others go on writing to it."""

import os
import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path

CLEAN_UP = Path(__file__).with_suffix(".sql")


def copy_state(state: Path, file: Path) -> None:
    """The file is readable by its owner only, and gets its name only once it is whole."""
    with tempfile.TemporaryDirectory(prefix=".idadmin-backup-", dir=file.parent) as folder:
        draft = Path(folder) / "state.sqlite3"
        draft.touch(0o600)
        with closing(sqlite3.connect(state, timeout=60)) as source:
            source.execute("VACUUM INTO ?", [str(draft)])
        with closing(sqlite3.connect(draft)) as copy:
            # A session's key signs its holder in on the live server, so it is overwritten, not only unlinked.
            copy.executescript(f"PRAGMA secure_delete = ON; BEGIN; {CLEAN_UP.read_text()} COMMIT;")
        with draft.open("rb") as whole:
            os.fsync(whole.fileno())
        draft.rename(file)
