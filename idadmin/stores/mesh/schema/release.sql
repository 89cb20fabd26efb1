-- read: copy the migration marker to a setting. Catches the errors that mean "unreadable", to keep the transaction.
DO $$ BEGIN
    PERFORM set_config('idadmin.marker', coalesce((SELECT (content::jsonb ->> 'Version')::int::text FROM {table}
                                                   WHERE namespace = {namespace} AND id = {id} LIMIT 1), ''), true);
EXCEPTION
    WHEN undefined_table OR invalid_schema_name THEN PERFORM set_config('idadmin.marker', 'no table', true);
    WHEN insufficient_privilege OR undefined_column OR data_exception OR object_not_in_prerequisite_state
        OR lock_not_available
        THEN PERFORM set_config('idadmin.marker', '', true);
END $$;

-- marker: return what `read` found. The version is NULL if it cannot be read.
SELECT marker <> 'no table' AS has_table, nullif(nullif(marker, 'no table'), '')::int AS version
FROM current_setting('idadmin.marker') marker;
