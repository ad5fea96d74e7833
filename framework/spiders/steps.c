/* steps.c: makes a spider of a tree of steps, and takes each page through the steps of its kind. */
#include "steps.h"

#include <string.h>
#include <strings.h>

const char *creel__steps_keep(const creel__steps *steps, const char *text)
{
    size_t size = text ? strlen(text) + 1 : 0;

    return text ? memcpy(creel__blueprint_alloc(steps->blueprint, size), text, size) : NULL;
}

creel__steps *creel__steps_new(const char *name)
{
    creel__blueprint *blueprint =
        creel__blueprint_new(&(creel_spider){.size = sizeof(creel_spider),
                                             .name = name,
                                             .parallel = true,
                                             .data_size = sizeof(creel__steps),
                                             .open = creel__steps_open});
    creel__steps *steps = creel__blueprint_data(blueprint);

    steps->blueprint = blueprint;
    return steps;
}

void creel__page_kind_run(creel_response *res, const creel__page_kind *kind)
{
    if (kind->sitemap) {
        creel__sitemap_enter(res, kind);
        return;
    }

    const creel_match *page = creel_response_match(res);

    if (kind->paging && !creel__paging_continue(res, kind, page))
        return;
    CREEL__LINKED(step, kind->items)
        creel__rows_emit(res, step, page);
    CREEL__LINKED(step, kind->follow)
        creel__links_follow(res, step, page);
}

static void run_kind(creel_response *res, void *kind)
{
    creel__page_kind_run(res, kind);
}

static void declare_tables(creel__steps *steps)
{
    size_t most = 0, count = 0;
    bool has_required = false;

    CREEL__LINKED(kind, steps->kinds)
        CREEL__LINKED(step, kind->items) {
            most++;
            CREEL__LINKED(field, step->fields)
                has_required |= field->required;
        }
    if (has_required)
        creel__rows_enforce_required(steps->blueprint);

    creel_table *tables = creel__blueprint_alloc(steps->blueprint, most * sizeof *tables);

    CREEL__LINKED(kind, steps->kinds)
        CREEL__LINKED(step, kind->items) {
            creel_table *table = tables;

            if (!step->key && !step->indexes)
                continue;
            while (table < tables + count && strcasecmp(table->name, step->table) != 0)
                table++;
            count += table == tables + count;
            *table = (creel_table){step->table, step->key ? step->key : table->key,
                                   step->indexes ? step->indexes : table->indexes};
        }
    creel__blueprint_spider(steps->blueprint)->tables =
        (creel_tables){sizeof *tables, count, tables};
}

void creel__steps_declare(creel__steps *steps)
{
    CREEL__LINKED(kind, steps->kinds) {
        kind->steps = steps;
        creel__blueprint_add_callback(steps->blueprint, kind->name, run_kind, kind);
        if (!kind->sitemap)
            continue;
        creel__blueprint_add_callback(steps->blueprint, kind->robots_callback,
                                      creel__sitemap_read_robots, kind);
        creel__blueprint_add_callback(steps->blueprint, kind->sitemap_callback, creel__sitemap_read,
                                      kind);
    }
    declare_tables(steps);
    creel__step_headers_declare(steps);
    if (steps->login)
        creel__relogin_declare(steps);
}

static bool is_led_to(const creel__steps *steps, const creel__page_kind *kind)
{
    CREEL__LINKED(step, steps->starts)
        if (step->to == kind)
            return true;
    CREEL__LINKED(other, steps->kinds)
        CREEL__LINKED(step, other->sitemap ? other->sitemap : other->follow)
            if (step->to == kind && other != kind)
                return true;
    return kind == steps->kinds;
}

void creel__steps_open(creel_crawl *crawl)
{
    creel__steps *steps = creel_crawl_data(crawl);

    /* An argument that nothing has read is reported as misspelled. */
    CREEL__LINKED(argument, steps->arguments)
        creel_arg(crawl, argument->name);
    CREEL__LINKED(kind, steps->kinds)
        CREEL__LINKED(step, kind->sitemap ? kind->sitemap : kind->follow)
            creel__links_prepare(steps, step, crawl);
    /* It is no error, since an earlier run may have queued such pages. */
    CREEL__LINKED(kind, steps->kinds)
        if (!is_led_to(steps, kind))
            creel_warn(
                "no step leads to the page \"%s\"; add `to: %s` to the one that finds its links",
                kind->name, kind->name);

    const char *failure = steps->login && !steps->offline ? creel__log_in(steps, crawl) : NULL;

    if (failure)
        creel_error("the login failed: %s", failure);
}
