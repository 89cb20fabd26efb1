-- No index leads from a concept to its ids.
DROP INDEX memory_nodes_concept_id_created_at_desc_idx;
