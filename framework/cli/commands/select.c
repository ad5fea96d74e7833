/* select.c: `creel select`. */
#include "cli/memory_store.h"
#include "cli/terminal/inspect.h"
#include "cli/trial.h"

#include <creel/query.h>

static creel__inquiry inquiry_of(const creel__args *args, const char *query)
{
    if (creel__flag(args, "xpath"))
        query = creel_format("xpath:%s", query);
    return (creel__inquiry){.query = query,
                            .type = creel__flag(args, "html") ? "html"
                                                              : creel__option_value(args, "as"),
                            .attr = creel__option_value(args, "attr"),
                            .keeps_types = creel__flag(args, "json")};
}

static void explain_nothing(creel__args *args, creel__inquiry inquiry, const creel_response *page)
{
    const creel__inquiry bare = {.query = inquiry.query};

    if ((inquiry.attr || inquiry.type) &&
        creel_value_count(creel__inquire(&args->arena, &bare, page)))
        creel_log(CREEL_INFO, "%s matches, but no match %s %s; --html shows the matches",
                  inquiry.query, inquiry.attr ? "has the attribute" : "gives a value of the type",
                  inquiry.attr ? inquiry.attr : inquiry.type);
    else
        creel_log(CREEL_INFO, "nothing matches %s", inquiry.query);
}

static int print_matches(creel__args *args, const creel_response *page)
{
    creel_value *all = creel__container_new(&args->arena, CREEL_MAP);
    bool json = creel__flag(args, "json"), first = creel__flag(args, "first");
    int status = CREEL__EXIT_OK;

    CREEL_EACH(query, args->operands + 1) {
        creel__inquiry inquiry = inquiry_of(args, query);
        const creel_value *found = creel__inquire(&args->arena, &inquiry, page);
        size_t count = creel_value_count(found);

        if (!found)
            return CREEL__EXIT_FAILED;
        if (!count) {
            explain_nothing(args, inquiry, page);
            status = CREEL__EXIT_FAILED;
        }
        if (json)
            creel_value_set_value(all, query, first ? creel_value_at(found, "/0") : found);
        for (size_t i = 0; !json && i < count && (!first || i == 0); i++)
            creel__print_text(creel_value_text(found->members[i]));
    }
    if (status != CREEL__EXIT_OK && creel_request_redirects(creel_response_request(page)))
        creel_log(CREEL_INFO, "the page was redirected to %s", creel_response_url(page));
    if (json)
        creel__print_json(all);
    return status;
}

static int run(creel__args *args)
{
    if (creel__flag(args, "html") && creel__option_value(args, "attr"))
        return creel__usage_error(args, "give either --html or --attr");
    if (creel__option_value(args, "as") &&
        (creel__flag(args, "html") || creel__option_value(args, "attr")))
        return creel__usage_error(args, "--as goes with neither --html nor --attr");
    CREEL_EACH(query, args->operands + 1) {
        creel__inquiry inquiry = inquiry_of(args, query);
        const char *error = creel_query_check(inquiry.query, inquiry.type, NULL);

        if (error)
            return creel__usage_error(args, "%s", error);
    }

    creel__trial trial = {.args = args,
                          .store = creel__memory_store_new(&args->arena),
                          .source = args->operands[0],
                          .base_url = creel__option_value(args, "url"),
                          .type = creel__option_value(args, "type")};
    int status = creel__trial_run(&trial);

    if (status == CREEL__EXIT_OK)
        status = print_matches(args, trial.response);
    creel__trial_clear(&trial);
    return status;
}

static const creel__option options[] = {
    {"attr", .value = "NAME", .help = "Print this attribute of each match"},
    {"html", .help = "Print each match as HTML, with its own tags"},
    {"as", .value = "TYPE", .help = "Convert each match to TYPE, such as number, time or url"},
    {"first", .help = "Print only each query's first match"},
    {"json", .help = "Print one JSON object that maps each query to its matches"},
    {"xpath", .help = "Read every query as XPath"},
    {0},
};

const creel__command creel__select_command = {
    .name = "select",
    .operands = "URL|FILE|- QUERY...",
    .summary = "Print what queries match on a page",
    .description =
        "Fetches the URL as a crawl would, or reads a saved page, and prints the text of each "
        "match. The exit status is 1 if any query matches nothing.\n"
        "A query is a CSS selector, unless it has a prefix such as json: or page:, or looks like "
        "XPath. It looks like XPath if it begins with /, ./, @, ( or a function such as count().",
    .examples = "creel select https://example.com h1\n"
                "creel select page.html a.product --attr href\n"
                "creel select page.html h1 'count(//a)' --first --json",
    .min_operands = 2,
    .max_operands = CREEL__ANY_NUMBER,
    .options = {options, creel__trial_options},
    .run = run,
};
