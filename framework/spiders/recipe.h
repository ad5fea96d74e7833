/* recipe.h: what `creel crawl` was asked to follow and to store. Its two spiders share it.
 *
 * The recipe is made once, in the open hook, and only read afterwards, so any thread may read it.
 */
#ifndef CREEL_SPIDERS_RECIPE_H
#define CREEL_SPIDERS_RECIPE_H

#include "spiders.h"

typedef struct creel__field {
    const char *name, *query, *type;
    bool list;
} creel__field;

typedef struct creel__recipe {
    bool follow;
    creel_link_options links;
    const char *each;
    const char *table; /* NULL when the fields are columns of `page` */
    creel__field *fields;
    size_t field_count;
    creel__blueprint *blueprint; /* which holds all of it */
} creel__recipe;

/* A blueprint whose data is a recipe, which its open hook reads from the crawl's arguments. Bad
 * ones fail that hook. */
creel__blueprint *creel__recipe_spider(const char *name);

/* Emits the response's row of `page`, and the rows that the recipe's fields make. */
void creel__recipe_record(const creel__recipe *recipe, creel_response *res);

#endif
