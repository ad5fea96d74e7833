/* flags.c: the spiders behind `creel crawl`, whose flags arrive as arguments and become steps.
 *
 * Crawl files hold the names of those arguments and of the callbacks, so neither can change. */
#include "spiders.h"
#include "steps.h"

#include <string.h>
#include <strings.h>

static void *make(const creel__steps *steps, size_t size)
{
    return creel__blueprint_alloc(steps->blueprint, size);
}

static const char *flag_value(const creel_value *arguments, const char *flag)
{
    return creel_value_text(creel_value_get(arguments, flag));
}

/* The values of a flag that may be repeated; NULL if there are none. */
static const char **flag_values(const creel__steps *steps, const creel_value *arguments,
                                const char *flag)
{
    const char **lines = creel_regex_all(flag_value(arguments, flag), "[^\n]+");
    size_t count = 0;

    while (lines && lines[count])
        count++;

    const char **kept = count ? make(steps, (count + 1) * sizeof *kept) : NULL;

    for (size_t i = 0; i < count; i++)
        kept[i] = creel__steps_keep(steps, lines[i]);
    return kept;
}

static void check_query(const char *flag, const char *text, const char *error)
{
    if (error)
        creel_error("--%s %s: %s", flag, text, error);
}

static void choose_links(creel__steps *steps, creel__page_kind *kind, const creel_value *arguments)
{
    const char *follow = flag_value(arguments, "follow");
    const char **queries = flag_values(steps, arguments, "links");
    creel__request_step all = {.to = kind,
                               .allow = flag_values(steps, arguments, "allow"),
                               .deny = flag_values(steps, arguments, "deny")};
    creel__request_step **end = &kind->follow;

    if (steps->kinds->sitemap) {
        *steps->kinds->sitemap = all;
        return;
    }
    if (follow && strcmp(follow, "false") == 0)
        return;
    if (!queries)
        *(kind->follow = make(steps, sizeof all)) = all;
    CREEL_EACH(query, queries) {
        check_query("follow", query, creel_query_check(query, NULL, NULL));
        all.links = query;
        *(*end = make(steps, sizeof all)) = all;
        end = &(*end)->next;
    }
}

/* The row that each page gets. Its fields build no tree. */
static creel__item_step *page_row(const creel__steps *steps)
{
    static const char *const columns[][2] = {
        {"url", "page:url"},     {"status", "page:status"},
        {"title", "page:title"}, {"content_hash", "page:content_hash"},
        {"depth", "page:depth"}, {"data", "page:data"}};
    creel__item_step *step = make(steps, sizeof *step);
    creel__field **end = &step->fields;

    step->table = "page";
    for (size_t i = 0; i < sizeof columns / sizeof *columns; i++) {
        *end = make(steps, sizeof **end);
        **end = (creel__field){.name = columns[i][0], .lookup.query = columns[i][1]};
        end = &(*end)->next;
    }
    return step;
}

static void apply_type(const creel__steps *steps, creel__field *field, const char *type,
                       const char *flag)
{
    if (strcmp(type, "list") == 0)
        field->list = true;
    else if (field->lookup.type && strcmp(field->lookup.type, "text") != 0)
        creel_error("--field %s: it cannot be both %s and %s", flag, field->lookup.type, type);
    else
        field->lookup.type = creel__steps_keep(steps, type);
}

/* NAME[:TYPE...]=QUERY. `taken` holds the names of the earlier ones. */
static void add_field(const creel__steps *steps, creel__item_step *step, const char *flag,
                      creel_value *taken)
{
    const char *name = creel_regex(flag, "^ *([^:=[]*[^:=[ ]) *(?::[^=]*)?=");
    const char *equals = strchr(flag, '=');

    if (!name || !equals) {
        creel_error("--field %s: expected NAME=SELECTOR, such as price:number=.price", flag);
        return;
    }

    creel__field field = {.name = creel__steps_keep(steps, name), .lookup.query = equals + 1};

    CREEL_EACH(type, creel_regex_all(creel_regex(flag, "^[^=]*"), ":([^: ]*)"))
        apply_type(steps, &field, type, flag);
    check_query("field", flag,
                creel_query_check(field.lookup.query, field.lookup.type, step->each));
    if (name[0] == '_')
        creel_error("--field %s: names that begin with \"_\" are Creel's own", flag);
    CREEL_EACH(other, creel_value_members(taken))
        if (strcasecmp(creel_value_text(other), name) == 0)
            creel_error("--field %s: another field is named %s", flag, name);
    creel_value_set_text(taken, NULL, name);

    creel__field **place = &step->fields;

    while (*place && strcasecmp((*place)->name, name) != 0)
        place = &(*place)->next;
    if (!*place)
        *place = make(steps, sizeof field);
    else if (strcasecmp(name, "title") != 0)
        creel_error("--field %s: table page has a column %s already; rename the field, or give "
                    "the fields a table with --item",
                    flag, name);
    field.next = (*place)->next;
    **place = field;
}

static void choose_fields(creel__steps *steps, creel__page_kind *kind, const creel_value *arguments)
{
    const char *each = flag_value(arguments, "each"), *table = flag_value(arguments, "item");
    const char **flags = flag_values(steps, arguments, "field");
    creel__item_step *step = kind->items = page_row(steps);
    creel_value *taken = creel_list_new();

    check_query("each", each, creel_query_check(each, NULL, NULL));
    if (table && creel_regex_test(table, "(?i)^(page$|creel_|sqlite_|$)"))
        creel_error("--item %s: that name is taken; choose another", table);
    if (table && !flags && !each)
        creel_error("--item %s: say what goes into it with --field or --each", table);
    if (table || each) {
        step->auxiliary = true;
        step = step->next = make(steps, sizeof *step);
        step->table = table ? creel__steps_keep(steps, table) : "item";
        step->each = creel__steps_keep(steps, each);
    }
    CREEL_EACH(flag, flags)
        add_field(steps, step, flag, taken);
}

void creel__flags_read(creel__steps *steps, const creel_value *arguments)
{
    creel__page_kind *page = steps->kinds->sitemap ? steps->kinds->next : steps->kinds;

    choose_links(steps, page, arguments);
    choose_fields(steps, page, arguments);
    /* Copying a list's columns onto every link is a cost that only their readers should pay. */
    CREEL_EACH(argument, creel_value_members(arguments)) {
        const char *text = creel_value_text(argument);

        steps->carries |= text && strstr(text, "carried:");
    }
}

static void open_from_flags(creel_crawl *crawl)
{
    creel_value *arguments = creel_map_new();

    CREEL_EACH(name, CREEL_LIST("follow", "links", "allow", "deny", "each", "item", "field"))
        creel_value_set_text(arguments, name, creel_arg(crawl, name));
    creel__flags_read(creel_crawl_data(crawl), arguments);
    creel__steps_open(crawl);
}

static creel__steps *steps_with_page(const char *name)
{
    creel__steps *steps = creel__steps_new(name);

    creel__blueprint_spider(steps->blueprint)->open = open_from_flags;
    steps->kinds = make(steps, sizeof *steps->kinds);
    steps->kinds->name = "page";
    return steps;
}

creel__blueprint *creel__site_spider(void)
{
    static const char *const settings[] = {"stay_on_host=true", NULL};
    creel__steps *steps = steps_with_page("site");

    creel__blueprint_spider(steps->blueprint)->settings = settings;
    creel__steps_declare(steps);
    return steps->blueprint;
}

creel__blueprint *creel__sitemap_spider(void)
{
    creel__steps *steps = steps_with_page("sitemap");
    creel__page_kind *start = make(steps, sizeof *start);

    *start = (creel__page_kind){.next = steps->kinds,
                                .name = "start",
                                .sitemap = make(steps, sizeof *start->sitemap),
                                .robots_callback = "robots",
                                .sitemap_callback = "sitemap"};
    steps->kinds = start;
    creel__blueprint_spider(steps->blueprint)->idle = creel__sitemap_check_found;
    creel__steps_declare(steps);
    return steps->blueprint;
}
