-- Run on a copy of the state: takes out what must not act again after a restore. Valid in SQLite and PostgreSQL.
DELETE FROM django_session;
DELETE FROM accounts_signinlink;
UPDATE repairs_approval SET approved_by = '', approved_at = NULL;
UPDATE jobs_job SET status = 'interrupted', note = 'The state was restored from a backup.'
WHERE status IN ('queued', 'running');
