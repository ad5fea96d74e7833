/* recipe.h: what `creel crawl` was asked to follow and to store. Its two spiders share it.
 *
 * The recipe is made once, in the open hook, and only read afterwards, so any thread may read it.
 */
#ifndef CREEL_SPIDERS_RECIPE_H
#define CREEL_SPIDERS_RECIPE_H

#include "spiders.h"

typedef enum creel__language {
    CREEL__BY_CSS,
    CREEL__BY_XPATH,
    CREEL__BY_POINTER
} creel__language;

typedef struct creel__query {
    const char *text; /* NULL for the row's own node or value */
    creel__language language;
} creel__query;

typedef enum creel__shape {
    CREEL__AS_TEXT,
    CREEL__AS_NUMBER,
    CREEL__AS_URL,
    CREEL__AS_HTML,
    CREEL__AS_READABLE,
    CREEL__AS_JSON
} creel__shape;

typedef struct creel__field {
    const char *name;
    creel__query query;
    creel__shape shape;
    bool list;
} creel__field;

typedef struct creel__recipe {
    bool follow;
    creel_link_options links;
    creel__query each;
    const char *table; /* NULL when the fields are columns of `page` */
    creel__field *fields;
    size_t field_count;
    bool reads_markup, reads_json;
    creel__blueprint *blueprint; /* which holds all of it */
} creel__recipe;

/* A blueprint whose data is a recipe, which its open hook reads from the crawl's arguments. Bad
 * ones fail that hook. */
creel__blueprint *creel__recipe_spider(const char *name);

/* Emits the response's row of `page`, and the rows that the recipe's fields make. */
void creel__recipe_record(const creel__recipe *recipe, creel_response *res);

#endif
