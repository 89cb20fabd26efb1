-- do: run a block.
DO {block};

-- prepare_once: (block) prepare a statement unless this backend has it. With too many, drop the oldest of ours.
DECLARE
    surplus text;
BEGIN
    IF NOT EXISTS (SELECT FROM pg_prepared_statements WHERE name = {name}) THEN
        FOR surplus IN SELECT name FROM pg_prepared_statements WHERE starts_with(name, 'idadmin_')
                       ORDER BY prepare_time DESC OFFSET {most} - 1 LOOP
            EXECUTE format('DEALLOCATE %I', surplus);
        END LOOP;
        EXECUTE {prepare};
    END IF;
END;
