/* connection.h: a reader from the inside, for the parts of storage/ that ask it questions. */
#ifndef CREEL_STORAGE_QUERY_CONNECTION_H
#define CREEL_STORAGE_QUERY_CONNECTION_H

#include "storage/file/db.h"
#include "storage/query/reader.h"

struct creel__reader {
    creel__db db;
    double time_limit, deadline; /* 0 for none */
    bool runs_own_sql;           /* so the authorizer allows all */
};

/* Our own queries go between these two, and see the file at one moment. */
creel__db *creel__reader_begin(creel__reader *reader);
bool creel__reader_end(creel__reader *reader);
/* Forgets the last failure. */
void creel__reader_clear_error(creel__reader *reader);

#endif
