/* unreached.h: the SQL that tells a page which has gone from one which could not be fetched. */
#ifndef CREEL_STORAGE_FILE_UNREACHED_H
#define CREEL_STORAGE_FILE_UNREACHED_H

/* Common table expressions for WITH RECURSIVE. `unreached` lists the requests whose page a later
 * pass has no news of: it met trouble there, or never asked, because it met trouble at the page
 * that had led there. A 404 or a 410 is news, but a login page is not. `passes` is a condition that
 * chooses the passes, and `later` gives the later one from `pass`.
 *
 * `sequels` lines up the passes by sorting, where a join would need an index on fingerprints. Its
 * `next_troubled` is NULL when the later pass did not find the request. */
/* clang-format off */
#define CREEL__UNREACHED(passes, later)                                                           \
    "tries AS (SELECT id, parent, pass, fingerprint, CASE WHEN status IN (404, 410) THEN 0"       \
    " WHEN id IN (SELECT request FROM creel_spares UNION ALL"                                     \
    " SELECT request FROM creel_problems WHERE item NOT NULL) THEN 1"                             \
    " WHEN state = 1 THEN status >= 400 WHEN state = 3 THEN error != 'already stored' ELSE 1 END" \
    " AS troubled FROM creel_found LEFT JOIN creel_settled ON request = id WHERE " passes "),"    \
    " sequels AS MATERIALIZED (SELECT id, parent,"                                                \
    " CASE lead(pass) OVER same WHEN " later " THEN lead(troubled) OVER same END"                 \
    " AS next_troubled FROM tries WINDOW same AS (PARTITION BY fingerprint ORDER BY pass)),"      \
    " unreached(id) AS (SELECT id FROM sequels WHERE next_troubled UNION ALL"                     \
    " SELECT s.id FROM unreached u JOIN sequels s ON s.parent = u.id"                             \
    " WHERE s.next_troubled IS NULL)"
/* clang-format on */

#endif
