-- owners: list the roles that have created partitions.
SELECT DISTINCT pg_get_userbyid(relowner)::text AS owner FROM pg_class
WHERE relname = {name} AND relkind IN ('r', 'p') AND relpersistence <> 't' ORDER BY 1;
