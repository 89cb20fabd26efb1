-- existing_names: which of these names some table or view has, in any schema.
SELECT DISTINCT relname::text AS name FROM pg_class
WHERE relname = ANY ({names}::name[]) AND relkind IN ('r', 'p', 'v', 'm', 'f') AND relpersistence <> 't';

-- encoding: the database's own.
SELECT current_setting('server_encoding');

-- describe: the columns, key, indexes, triggers and foreign keys of those of the named tables that exist.
SELECT n.nspname::text AS schema, c.relname::text AS name,
       ARRAY(SELECT ARRAY[attname::text, format_type(atttypid, atttypmod), attgenerated::text, attidentity::text]
             FROM pg_attribute WHERE attrelid = c.oid AND attnum > 0 AND NOT attisdropped ORDER BY attnum) AS columns,
       ARRAY(SELECT pg_get_indexdef(indexrelid) FROM pg_index
             WHERE indrelid = c.oid AND indisvalid AND indpred IS NULL AND {with_indexes} ORDER BY 1) AS indexes,
       ARRAY(SELECT (SELECT attname::text FROM pg_attribute WHERE attrelid = c.oid AND attnum = part)
             FROM unnest((SELECT indkey::int2[] FROM pg_index WHERE indrelid = c.oid AND indisprimary))
                  WITH ORDINALITY parts (part, position) ORDER BY position) AS key,
       -- 28 has the bits for INSERT, DELETE and UPDATE. No repair truncates.
       ARRAY(SELECT tgname::text FROM pg_trigger WHERE tgrelid = c.oid AND NOT tgisinternal
                                                   AND tgenabled IN ('O', 'A') AND tgtype & 28 <> 0 ORDER BY tgname) AS triggers,
       -- Either end of a foreign key has internal triggers, and those are indexed by table.
       ARRAY(SELECT DISTINCT (SELECT conname::text FROM pg_constraint WHERE oid = tgconstraint) FROM pg_trigger
             WHERE tgrelid = c.oid AND tgconstrrelid <> 0 ORDER BY 1) AS foreign_keys
FROM unnest({schemas}::name[], {names}::name[]) wanted (schema, name),
     LATERAL (SELECT oid, nspname FROM pg_namespace WHERE nspname = wanted.schema OFFSET 0) n,
     LATERAL (SELECT oid, relname FROM pg_class
              WHERE relnamespace = n.oid AND relname = wanted.name AND relkind IN ('r', 'p') OFFSET 0) c
ORDER BY n.nspname, c.relname;

-- lag: how old a replica's last replayed commit is; zero when it has replayed all that it is being sent.
SELECT CASE WHEN NOT pg_is_in_recovery() THEN NULL
            WHEN pg_last_wal_receive_lsn() <= pg_last_wal_replay_lsn() AND EXISTS (SELECT FROM pg_stat_wal_receiver)
                THEN interval '0'
            ELSE now() - coalesce(pg_last_xact_replay_timestamp(), pg_postmaster_start_time()) END AS lag;

-- aurora_lag: the same on an Aurora reader, where the functions above raise an error.
SELECT max(replica_lag_in_msec) * interval '1 millisecond' AS lag FROM aurora_replica_status()
WHERE server_id = aurora_db_instance_identifier();

-- server: who we are, and what tells this database from any other. A copy has the same cluster, and once it is promoted
-- another timeline. The checkpoint's timeline lags a promotion; the recovery point's does not.
SELECT current_user::text AS login, current_setting('server_version') AS version, pg_is_in_recovery() AS replica,
       current_database()::text AS database, (SELECT system_identifier FROM pg_control_system()) AS cluster,
       greatest((SELECT timeline_id FROM pg_control_checkpoint()),
                (SELECT min_recovery_end_timeline FROM pg_control_recovery())) AS timeline,
       pg_postmaster_start_time() AS started;

-- aurora_server: the same on Aurora, which may refuse to show its checkpoint. A clone has another writer instance.
SELECT current_user::text AS login, current_setting('server_version') AS version, pg_is_in_recovery() AS replica,
       current_database()::text AS database, (SELECT system_identifier FROM pg_control_system()) AS cluster,
       (SELECT min(server_id) FROM aurora_replica_status() WHERE session_id = 'MASTER_SESSION_ID') AS writer,
       pg_postmaster_start_time() AS started;

-- missing_grants: the positions of the rights that this login lacks. Looking by oid needs no right on the schema.
SELECT position FROM unnest({privileges}::text[], {schemas}::text[], {names}::text[])
                     WITH ORDINALITY wanted (privilege, schema, name, position)
JOIN pg_namespace n ON n.nspname = wanted.schema
LEFT JOIN pg_class c ON c.relnamespace = n.oid AND c.relname = wanted.name
WHERE NOT has_schema_privilege(n.oid, 'USAGE')
   OR NOT CASE WHEN c.relkind = 'S' THEN has_sequence_privilege(c.oid, privilege)
               ELSE has_table_privilege(c.oid, privilege) END;
