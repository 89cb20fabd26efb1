-- others: find the last write since a time that is not one author's, and the repairs with other content than theirs.
WITH later AS NOT MATERIALIZED ({versions})
SELECT DISTINCT ON (repeats) author, written, CASE WHEN author = {repairer} THEN md5(content) END AS repeats
FROM later one
WHERE lower(coalesce(author, '')) <> lower({only_author})
  AND NOT (coalesce(author, '') = {repairer} AND EXISTS (
      SELECT FROM later own WHERE lower(own.author) = lower({only_author}) AND own.content = one.content))
ORDER BY repeats, written DESC;
