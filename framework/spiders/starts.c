/* starts.c: the start requests of a spider file, and ranges such as {1..20} in their URLs. */
#include "steps.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    MOST_RANGES = 8,
    MOST_DIGITS = 15
};

static const char digits[] = "0123456789";

/* {FIRST..LAST} or {FIRST..LAST..STEP} */
typedef struct range {
    const char *start, *end;
    long long first, last, step;
    int width; /* to pad to, when FIRST begins with a zero */
} range;

/* Moves `*at` past `before` and a number. */
static bool take_number(const char **at, const char *before, long long *number)
{
    size_t skip = strlen(before), len = strncmp(*at, before, skip) ? 0 : strspn(*at + skip, digits);

    if (len == 0 || len > MOST_DIGITS)
        return false;
    *number = strtoll(*at + skip, NULL, 10);
    *at += skip + len;
    return true;
}

static bool find_range(const char *text, range *found)
{
    for (; (text = strchr(text, '{')); text++) {
        const char *at = text;

        *found = (range){.start = text, .step = 1};
        if (!take_number(&at, "{", &found->first) || !take_number(&at, "..", &found->last))
            continue;
        take_number(&at, "..", &found->step);
        found->width = text[1] == '0' ? (int)strspn(text + 1, digits) : 0;
        found->end = at + 1;
        if (*at == '}')
            return true;
    }
    return false;
}

const char *creel__ranges_first(const char *url)
{
    range found;

    while (find_range(url, &found))
        url = creel_format("%.*s%0*lld%s", (int)(found.start - url), url, found.width, found.first,
                           found.end);
    return url;
}

const char *creel__ranges_check(const char *url)
{
    size_t count = 0;

    for (range found = {.end = url}; find_range(found.end, &found);) {
        if (found.step == 0)
            return "a range cannot go in steps of 0";
        if (++count > MOST_RANGES)
            return creel_format("a URL can have at most %d ranges", MOST_RANGES);
    }

    const char *stray = creel_regex(creel__ranges_first(url), "(?<!\\$)\\{[\\w. -]*\\}");

    return stray ? creel_format("%s is neither a range such as {1..20} nor an argument such as "
                                "${city}; a brace itself is %%7B",
                                stray)
                 : NULL;
}

static void shape(creel_request *req, const creel__request_step *step)
{
    if (!step)
        return;
    creel__request_set_callback(req, step->to->name);
    creel__request_shape(req, step->request);
}

/* One buffer serves all the URLs, since there may be millions. `end` is where `rest` goes in it. */
static void start_each(creel_crawl *crawl, const creel__request_step *step, const char *rest,
                       char *url, char *end)
{
    range found;

    if (!find_range(rest, &found)) {
        memcpy(end, rest, strlen(rest) + 1);
        shape(creel_start(crawl, url, NULL), step);
        return;
    }

    long long direction = found.last < found.first ? -1 : 1;

    end = mempcpy(end, rest, (size_t)(found.start - rest));
    for (long long number = found.first;
         (found.last - number) * direction >= 0 && !creel_stopping(crawl);
         number += found.step * direction)
        start_each(crawl, step, found.end, url,
                   end + snprintf(end, MOST_DIGITS + 1, "%0*lld", found.width, number));
}

static void start(creel_crawl *crawl)
{
    const creel__steps *steps = creel_crawl_data(crawl);

    if (steps->urls_given) {
        CREEL_EACH(url, creel_start_urls(crawl))
            shape(creel_start(crawl, url, NULL), steps->starts);
        return;
    }
    CREEL__LINKED(step, steps->starts) {
        /* No number is longer than the range that it comes from. */
        char *url = step->url ? creel_alloc(strlen(step->url) + 1) : NULL;

        if (url)
            start_each(crawl, step, step->url, url, url);
    }
}

static void shape_listed(creel_request *req, void *steps)
{
    shape(req, ((const creel__steps *)steps)->starts);
}

void creel__starts_declare(creel__steps *steps)
{
    creel_spider *spider = creel__blueprint_spider(steps->blueprint);
    size_t count = 0;

    CREEL__LINKED(step, steps->starts)
        count++;

    const char **urls = creel__blueprint_alloc(steps->blueprint, (count + 1) * sizeof *urls);

    spider->start_urls = urls;
    CREEL__LINKED(step, steps->starts)
        if (step->url)
            *urls++ = creel__steps_keep(steps, creel__ranges_first(step->url));
    creel__blueprint_shape_starts(steps->blueprint, shape_listed, steps);

    /* Without hooks, the launch can tell that there is nowhere to start. */
    if (!steps->urls_given && !*spider->start_urls)
        return;
    spider->start = start;
    if ((steps->starts ? steps->starts->to : steps->kinds)->sitemap)
        spider->idle = creel__sitemap_check_found;
}
