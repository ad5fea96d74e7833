/* index.h: the search index from the inside. */
#ifndef CREEL_STORAGE_SEARCH_INDEX_H
#define CREEL_STORAGE_SEARCH_INDEX_H

#include "storage/file/db.h"

/* Opens the index of the crawl in a zeroed `index`, and brings it up to date. On false, one of the
 * two has the error. */
bool creel__index_open(creel__db *index, creel__db *crawl);

/* words.c: appends `text` as the index holds it, and the other way round. */
void creel__words_separate(creel__buffer *out, creel__span text);
void creel__words_rejoin(creel__buffer *out, creel__span text);
/* Whether it has anything that the index could find. */
bool creel__words_exist(creel__span text);

#endif
