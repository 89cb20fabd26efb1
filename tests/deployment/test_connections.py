import os
import resource
from contextlib import ExitStack, closing

from idadmin.stores.postgres.connection import Database

SELECT_LIMIT = 1024


def test_a_connection_is_reused_in_a_process_with_many_open_files(empty_db):
    with ExitStack() as stack:
        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, 2 * SELECT_LIMIT), hard))
        stack.callback(resource.setrlimit, resource.RLIMIT_NOFILE, (soft, hard))
        for _ in range(SELECT_LIMIT):
            stack.callback(os.close, os.open(os.devnull, os.O_RDONLY))
        database = stack.enter_context(closing(Database(empty_db.url)))
        for number in (1, 2):
            with database.read() as tx:
                assert tx.rows(f"SELECT {number} AS number") == [(number,)]
