/* recipe.c: from the flags of `creel crawl` to a recipe. Every mistake is found before a fetch. */
#include "recipe.h"

#include <string.h>
#include <strings.h>

static char *keep(creel__recipe *recipe, const char *text)
{
    return text ? memcpy(creel__blueprint_alloc(recipe->blueprint, strlen(text) + 1), text,
                         strlen(text) + 1)
                : NULL;
}

/* The values of a flag that may be repeated. */
static const char **values_of(const creel_crawl *crawl, const char *flag)
{
    return creel_regex_all(creel_arg(crawl, flag), "[^\n]+");
}

static size_t count_of(const char *const *list)
{
    size_t count = 0;

    while (list && list[count])
        count++;
    return count;
}

/* One pattern that matches where any of them does. "(?|" keeps each one's group numbers. */
static const char *any_pattern(creel__recipe *recipe, const char **patterns)
{
    const char *choices = NULL;

    CREEL_EACH(pattern, patterns) {
        creel_regex_test("", pattern);
        choices =
            creel_format("%s%s(?:%s\\E)", choices ? choices : "", choices ? "|" : "", pattern);
    }
    if (!choices)
        return NULL;
    return keep(recipe, patterns[1] ? creel_format("(?|%s)", choices) : patterns[0]);
}

/* The hosts that a list of URLs or of domains names, once each; NULL if there are none. */
static const char *const *hosts_of(creel__recipe *recipe, const char **entries)
{
    const char **hosts =
        creel__blueprint_alloc(recipe->blueprint, (count_of(entries) + 1) * sizeof *hosts);
    creel_value *seen = creel_map_new();
    size_t count = 0;

    CREEL_EACH(entry, entries) {
        const char *url =
            strstr(entry, "://") ? entry : creel_format("http://%s", entry + strspn(entry, "*."));
        const char *host = creel_url_part(creel_url_join(NULL, url), CREEL_URL_HOST);

        if (host && !creel_value_get(seen, host)) {
            creel_value_set_bool(seen, host, true);
            hosts[count++] = keep(recipe, host);
        }
    }
    return count ? hosts : NULL;
}

static void choose_links(creel__recipe *recipe, const creel_crawl *crawl)
{
    const creel_value *setting = creel_setting(crawl, "allowed_domains");
    const char **domains = creel_alloc((creel_value_count(setting) + 1) * sizeof *domains);
    const char *follow = creel_arg(crawl, "follow");
    size_t count = 0;

    CREEL_EACH(domain, creel_value_members(setting))
        domains[count++] = creel_value_text(domain);
    recipe->follow = !follow || strcmp(follow, "false") != 0;
    recipe->links = (creel_link_options){.size = sizeof recipe->links, .same_host = true};
    recipe->links.allow = any_pattern(recipe, values_of(crawl, "allow"));
    recipe->links.deny = any_pattern(recipe, values_of(crawl, "deny"));
    recipe->links.allow_hosts = hosts_of(recipe, creel_start_urls(crawl));
    recipe->links.allow_domains = hosts_of(recipe, domains);
}

static void apply_type(creel__recipe *recipe, creel__field *field, const char *type,
                       const char *flag)
{
    if (strcmp(type, "list") == 0)
        field->list = true;
    else if (field->type && strcmp(field->type, "text") != 0)
        creel_error("--field %s: it cannot be both %s and %s", flag, field->type, type);
    else
        field->type = keep(recipe, type);
}

static void check_name(const creel__recipe *recipe, const char *name, const char *flag)
{
    if (name[0] == '_')
        creel_error("--field %s: names that begin with \"_\" are Creel's own", flag);
    if (!recipe->table && creel_regex_test(name, "(?i)^(url|status|content_hash|depth|data)$"))
        creel_error("--field %s: table page has a column %s already; rename the field, or give "
                    "the fields a table with --item",
                    flag, name);
    for (size_t i = 0; i < recipe->field_count; i++)
        if (strcasecmp(recipe->fields[i].name, name) == 0)
            creel_error("--field %s: another field is named %s", flag, name);
}

/* NAME[:TYPE...]=QUERY */
static void add_field(creel__recipe *recipe, const char *flag)
{
    const char *name = creel_regex(flag, "^ *([^:=[]*[^:=[ ]) *(?::[^=]*)?=");
    const char *equals = strchr(flag, '=');

    if (!name || !equals) {
        creel_error("--field %s: expected NAME=SELECTOR, such as price:number=.price", flag);
        return;
    }

    creel__field field = {.name = keep(recipe, name), .query = keep(recipe, equals + 1)};
    CREEL_EACH(type, creel_regex_all(creel_regex(flag, "^[^=]*"), ":([^: ]*)"))
        apply_type(recipe, &field, type, flag);
    check_name(recipe, name, flag);

    const char *error = creel_query_check(field.query, field.type, recipe->each);
    if (error)
        creel_error("--field %s: %s", flag, error);
    recipe->fields[recipe->field_count++] = field;
}

static void choose_fields(creel__recipe *recipe, const creel_crawl *crawl)
{
    const char *each = creel_arg(crawl, "each"), *table = creel_arg(crawl, "item");
    const char **flags = values_of(crawl, "field");

    if (creel_query_check(each, NULL, NULL))
        creel_error("%s", creel_query_check(each, NULL, NULL));
    recipe->each = keep(recipe, each);
    recipe->table = table ? keep(recipe, table) : each ? "item" : NULL;
    if (table && creel_regex_test(table, "(?i)^(page$|creel_|sqlite_|$)"))
        creel_error("--item %s: that name is taken; choose another", table);

    recipe->fields =
        creel__blueprint_alloc(recipe->blueprint, (count_of(flags) + 1) * sizeof *recipe->fields);
    CREEL_EACH(flag, flags)
        add_field(recipe, flag);
    if (count_of(flags) == 0 && table && !each)
        creel_error("--item %s: say what goes into it with --field or --each", table);
}

static void read_recipe(creel_crawl *crawl)
{
    choose_links(creel_crawl_data(crawl), crawl);
    choose_fields(creel_crawl_data(crawl), crawl);
}

creel__blueprint *creel__recipe_spider(const char *name)
{
    creel_spider spider = {.size = sizeof spider,
                           .name = name,
                           .parallel = true,
                           .data_size = sizeof(creel__recipe),
                           .open = read_recipe};
    creel__blueprint *blueprint = creel__blueprint_new(&spider);
    creel__recipe *recipe = creel__blueprint_data(blueprint);

    recipe->blueprint = blueprint;
    return blueprint;
}
