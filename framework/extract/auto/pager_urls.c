/* pager_urls.c: how sites number the pages of a listing in their URLs. */
#include "extract/auto/pager.h"

#include <creel/text.h>

#include <limits.h>
#include <stdlib.h>

#define PAGE \
    "(?:pag(?:e|ina)?|seite|sida|side|sivu|stro?a?n(?:a|ica)|sayfa|oldal|trang|halaman|pg|p)"

#define PAGE_NUMBER                                                                             \
    "(?:[?&;](?:(?!\\w*(?:per_?pag|size|_id))\\w*(?:pag|pgn)\\w*|pn|" PAGE ")=|[/_.,-](?:" PAGE \
    "|index)[/_=:-]?)(\\d{1,5})(?:$|[/&;.?])"
#define OFFSET "[?&;](?:offset|start|skip)=(\\d{1,9})(?:$|[&;])"
/* Neither a year nor a month of one. */
#define LAST_NUMBER "(?<!/\\d{4})/([1-9]\\d{0,2})/?(?=$|\\?)"

static const char page_number[] = "(?i)" PAGE_NUMBER;
/* Blogs count their pages in this way, and always from the newest posts. */
static const char blog_page_number[] = "(?:/page/?|[?&]paged=)(\\d{1,5})(?:$|[/?&])";
static const char has_offset[] =
    "(?i)[?&;/][\\w-]*(?:offset|start|skip|from|after|cursor|before|page|-max)\\w*(?:=|/\\d)";
static const char names_an_item[] =
    "(?i)(?:[/_-](?:product|item|article|post|story|photo|image|video|node|thread|topic)[/_-]?|"
    "[?&;](?:(?:product|item|article|post|news)s?_?)?id=)\\d+(?:\\.\\w+|/)?$";
/* What is left of a URL without these is the same for all the pages of a listing. */
static const char numbering[] =
    "(?i)^[^/]*//(?:www\\.)?|\\?.*|\\.[a-z]{3,5}(?=$|\\?)|\\b(?:" PAGE "|index)(?![a-z])|[\\W\\d_]";

long creel__page_number_in(const char *url, long otherwise)
{
    const char *number = creel_regex(url, page_number);

    return number ? strtol(number, NULL, 10) : otherwise;
}

bool creel__spells_out_page(const char *url)
{
    return !creel_regex_test(url, "(?i)(?<![a-z])p[/_=:-]?\\d");
}

static long offset_in(const char *url, long otherwise)
{
    const char *number = creel_regex(url, "(?i)" OFFSET);

    return number ? strtol(number, NULL, 10) : otherwise;
}

static bool agree(const char *a, const char *b)
{
    return a && b && strcmp(a, b) == 0;
}

/* The host and path, without a blog's page number or a slash at the end. */
static const char *listing_of(const char *url)
{
    return creel_regex(url, "^[^/]*//(.*?)(?:/page/?\\d+)?/?(?:\\?|$)");
}

long creel__blog_pages_ahead(const char *from, const char *to)
{
    const char *own = creel_regex(from, blog_page_number),
               *other = creel_regex(to, blog_page_number);

    if (!agree(listing_of(from), listing_of(to)) || (!other && creel_regex_test(to, page_number)))
        return 0;
    return (other ? strtol(other, NULL, 10) : 1) - (own ? strtol(own, NULL, 10) : 1);
}

/* The letters and digits of a URL that has lost its count, which `count` matches. */
static const char *uncounted(const char *url, const char *count)
{
    return creel_regex_replace(creel_regex_replace(url, count, "/"),
                               "^[^/]*//(?:www\\.)?|\\b(?:index|html?|php|aspx?)\\b|[\\W_]", "");
}

static bool begins(const char *text, const char *start)
{
    return text && start && strncmp(text, start, strlen(start)) == 0;
}

creel__turn creel__turn_between(const char *from, const char *to)
{
    static const struct {
        const char *pattern;
        long first;
    } counts[] = {{page_number, 1}, {"(?i)" OFFSET, 0}, {LAST_NUMBER, 1}};

    for (size_t i = 0; from && i < CREEL__COUNT(counts); i++) {
        const char *count = counts[i].pattern;
        const char *own = creel_regex(from, count), *other = creel_regex(to, count);

        if (!own && !other)
            continue;

        /* The first page may have a shorter address, as in / before /posts/2/. */
        const char *here = uncounted(from, count), *there = uncounted(to, count);
        if (!(own && other ? agree(here, there) : own ? begins(here, there) : begins(there, here)))
            return TURN_NONE;

        long ahead = (other ? strtol(other, NULL, 10) : counts[i].first) -
                     (own ? strtol(own, NULL, 10) : counts[i].first);
        bool is_offset = counts[i].first == 0;
        if (ahead < 0)
            return TURN_BACK;
        return ahead == 1 || (ahead && is_offset) ? TURN_ON : TURN_NONE;
    }
    return TURN_NONE;
}

/* Goes by the first number in which the two differ. One that only `to` has is the start of a count,
 * as from /news.html to /news-2.html. */
static creel__step step_by_numbers(const char *from, const char *to)
{
    static const char digits[] = "0123456789";

    for (;;) {
        char *from_rest, *to_rest;

        from += strcspn(from, digits);
        to += strcspn(to, digits);
        if (!*to)
            return *from ? STEP_BACK : STEP_ELSEWHERE;

        unsigned long own = strtoul(from, &from_rest, 10), other = strtoul(to, &to_rest, 10);
        if (!*from)
            return other == 2 ? STEP_WITHIN : STEP_HIGHER_NUMBER;
        if (own != other)
            return other > own ? STEP_HIGHER_NUMBER : STEP_ELSEWHERE;
        from = from_rest;
        to = to_rest;
    }
}

creel__step creel__step_between(const char *from, const char *to)
{
    long own = creel__page_number_in(from, 1), other = creel__page_number_in(to, -1);

    if (other >= 0)
        return other == own + 1 ? STEP_NEXT_PAGE : other < own ? STEP_BACK : STEP_WITHIN;
    if (creel_regex_test(to, has_offset))
        return offset_in(to, LONG_MAX) < offset_in(from, 0) ? STEP_BACK : STEP_WITHIN;
    if (!from || creel_regex_test(to, names_an_item))
        return STEP_ELSEWHERE;
    if (strchr(to, '?') && agree(listing_of(from), listing_of(to)))
        return STEP_WITHIN;
    if (agree(creel_regex_replace(from, numbering, ""), creel_regex_replace(to, numbering, "")))
        return step_by_numbers(from, to);
    return creel__turn_between(from, to) == TURN_ON ? STEP_HIGHER_NUMBER : STEP_ELSEWHERE;
}
