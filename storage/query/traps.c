#include "storage/query/traps.h"

#include "base/buffer.h"

#include <creel/plugin.h>

#include <ctype.h>
#include <inttypes.h>
#include <strings.h>
#include <xxhash.h>

enum {
    RECENT = 1 << 16, /* hashes of pages, of which the latest to want a place has it */
    SLOTS = 64,
    MOST_PARAMETERS = 24,
    LONGEST_NAME = 40,
    LONGEST_PATTERN = 120,
    LEAST_URLS = 50,
    LEAST_PATHS = 5,
    LEAST_FACETS = 3,
    LEAST_TOKEN = 16,
    LEAST_PAGES_BEHIND_TOKEN = 8,
    LEAST_LEVELS = 20
};

/* A slot goes to the key that most URLs have: each other key wears its weight down. */
typedef struct tally {
    uint64_t key;
    int64_t weight, urls;
    int64_t variants, paths;      /* of a parameter: URLs that repeat a page, and where it is met */
    uint32_t shallowest, deepest; /* of a pattern */
    bool is_idle;                 /* its name says that it changes no content */
    char text[LONGEST_PATTERN + 1];
} tally;

struct creel__traps {
    int64_t urls, sorted;
    tally parameters[SLOTS], calendars[SLOTS], tokens[SLOTS];
    uint32_t recent[RECENT];
};

static bool is_among(const char *name, const char *const *words)
{
    CREEL_EACH(word, words) {
        size_t len = strlen(word);

        if (word[len - 1] == '*' ? strncasecmp(name, word, len - 1) == 0
                                 : strcasecmp(name, word) == 0)
            return true;
    }
    return false;
}

/* Many pages differ in these alone, and have different things on them. */
static bool chooses_content(const char *name)
{
    return is_among(name, CREEL_LIST("id", "p", "pg", "pn", "page*", "offset", "start*", "from",
                                     "skip", "cursor", "after", "before"));
}

static bool is_known_to_be_idle(const char *name)
{
    return is_among(name, CREEL_LIST("sid", "sess*", "phpsessid", "jsessionid", "aspsessionid*",
                                     "oscsid", "zenid", "cfid", "cftoken", "utm_*", "gclid",
                                     "fbclid", "sort*", "order", "orderby", "order_by"));
}

static tally *vote(tally *slots, uint64_t key, creel__span text)
{
    tally *slot = &slots[key % SLOTS], *neighbour = &slots[key % SLOTS ^ 1];

    /* Two places, or two parameters that go together could keep each other out. */
    if (slot->key != key && (neighbour->key == key || neighbour->weight < slot->weight))
        slot = neighbour;
    if (slot->key != key) {
        if (--slot->weight > 0)
            return NULL;
        *slot = (tally){.key = key, .shallowest = UINT32_MAX};
        memcpy(slot->text, text.data, text.len);
    }
    slot->weight += 2;
    slot->urls++;
    return slot;
}

/* Remembers the hash, and says whether it was known. */
static bool recall(creel__traps *traps, uint64_t hash)
{
    uint32_t *place = &traps->recent[hash % RECENT], mark = (uint32_t)(hash >> 32);
    bool known = *place == mark;

    *place = mark;
    return known;
}

/* A URL's hash is the sum of its parts', so that any one parameter can be taken out of it. */
static void note_parameters(creel__traps *traps, const char *url, size_t len, bool asked_for)
{
    struct {
        creel__span name;
        uint64_t key, hash; /* of its name, and with its value */
        tally *slot;
    } found[MOST_PARAMETERS];
    size_t at = strcspn(url, "?;#"), count = 0;
    uint64_t path = XXH3_64bits(url, at), whole = path;

    while (at < len) {
        const char *pair = url + at + 1;
        size_t pair_len = strcspn(pair, "?;&#"), name_len = strcspn(pair, "=?;&#");
        uint64_t hash = XXH3_64bits(pair, pair_len);

        whole += hash;
        if (name_len && name_len <= LONGEST_NAME && count < MOST_PARAMETERS) {
            found[count].name = (creel__span){pair, name_len};
            found[count].key = XXH3_64bits(pair, name_len);
            found[count++].hash = hash;
        }
        at += pair_len + 1;
    }
    /* The idle ones go together, since a session may have two that change at once. */
    uint64_t without_idle = whole;
    for (size_t i = 0; i < count && !asked_for; i++) {
        tally *parameter = found[i].slot = vote(traps->parameters, found[i].key, found[i].name);

        if (parameter && parameter->urls == 1)
            parameter->is_idle = is_known_to_be_idle(parameter->text);
        if (parameter && parameter->is_idle)
            without_idle -= found[i].hash;
    }

    bool repeats = without_idle != whole && recall(traps, without_idle);
    for (size_t i = 0; i < count && !asked_for; i++) {
        tally *parameter = found[i].slot;

        if (!parameter || parameter->key != found[i].key)
            continue;
        parameter->variants += parameter->is_idle ? repeats : recall(traps, whole - found[i].hash);
        if (parameter->paths < LEAST_PATHS)
            parameter->paths += !recall(traps, path ^ parameter->key);
    }
    recall(traps, whole);
}

static bool names_a_period(const char *pattern)
{
    CREEL_EACH(word, CREEL_LIST("calendar", "month", "week", "year=", "day=", "date="))
        if (strcasestr(pattern, word))
            return true;
    return false;
}

/* Its pattern is the URL with a "#" for each number. */
static void note_calendar(creel__traps *traps, const char *path, const char *end, uint32_t depth)
{
    char pattern[LONGEST_PATTERN + 1];
    size_t len = 0, numbers = 0;
    bool has_year = false, has_date = false;

    for (const char *at = path; at < end;) {
        size_t digits = 0;

        if (len == LONGEST_PATTERN)
            return;
        while (at[digits] >= '0' && at[digits] <= '9')
            digits++;
        if (digits) {
            numbers++;
            has_year |= digits == 4 && (*at == '1' || *at == '2');
            has_date |=
                (digits == 6 || digits == 8) && at[0] == '2' && at[1] == '0' && at[4] <= '1';
        }
        pattern[len++] = (char)(digits ? '#' : *at);
        at += digits ? digits : 1;
    }
    pattern[len] = '\0';
    if (!numbers || !(has_date || (has_year && numbers > 1) || names_a_period(pattern)))
        return;

    tally *calendar =
        vote(traps->calendars, XXH3_64bits(pattern, len), (creel__span){pattern, len});
    if (calendar) {
        calendar->shallowest = depth < calendar->shallowest ? depth : calendar->shallowest;
        calendar->deepest = depth > calendar->deepest ? depth : calendar->deepest;
    }
}

/* The first long run of letters and digits that has a digit, or the first UUID. */
static creel__span find_token(const char *at, const char *end)
{
    enum {
        UUID_LEN = 36
    };

    while (end - at >= LEAST_TOKEN) {
        size_t len = 0;
        bool has_digit = false;

        for (; isalnum((unsigned char)at[len]); len++)
            has_digit |= at[len] <= '9';
        if (len >= LEAST_TOKEN && has_digit)
            return (creel__span){at, len};
        if (len == 8 && at[len] == '-' && strspn(at, "0123456789abcdefABCDEF-") == UUID_LEN)
            return (creel__span){at, UUID_LEN};
        at += len + 1;
    }
    return (creel__span){0};
}

/* A session id in the path has the site's many pages behind it, where a product's id has a few. */
static void note_token(creel__traps *traps, const char *url, const char *path, const char *end)
{
    const char *path_end = path + strcspn(path, "?;#");
    creel__span token = find_token(path, path_end);

    if (!token.data || token.data - path > LONGEST_PATTERN)
        return;

    const char *rest = token.data + token.len;
    creel__span before = {path, (size_t)(token.data - path)};
    uint64_t place = XXH3_64bits(url, (size_t)(token.data - url));
    tally *slot = vote(traps->tokens, place, before);

    if (!slot)
        return;
    slot->is_idle = strstr(slot->text, "(S(") != NULL; /* as ASP.NET writes it */
    slot->variants += recall(traps, XXH3_64bits_withSeed(rest, (size_t)(end - rest), place));
    if (slot->paths < LEAST_PAGES_BEHIND_TOKEN)
        slot->paths +=
            !recall(traps, XXH3_64bits_withSeed(rest, (size_t)(path_end - rest), ~place));
}

creel__traps *creel__traps_new(void)
{
    return creel__calloc(sizeof(creel__traps));
}

#define SORTED_PATH "[^/]/sort(by)?[-_=/]"

static bool has_sorted_path(const char *path)
{
    const char *at = strstr(path + 1, "/sort");

    if (!at)
        return false;
    at += strlen("/sort");
    at += strncmp(at, "by", 2) == 0 ? 2 : 0;
    return *at && strchr("-_=/", *at);
}

void creel__traps_note(creel__traps *traps, const char *url, uint32_t depth)
{
    const char *slashes = strstr(url, "//"), *path = slashes ? strchr(slashes + 2, '/') : NULL;
    size_t len = strcspn(url, "#");

    if (!path)
        return;
    traps->urls++;
    note_parameters(traps, url, len, !depth);
    /* A calendar shows itself by going deep, so the first levels need not be looked at. */
    if (depth > 2)
        note_calendar(traps, path, url + len, depth);
    if (depth) {
        traps->sorted += has_sorted_path(path);
        note_token(traps, url, path, url + len);
    }
}

static bool is_most(const creel__traps *traps, int64_t urls)
{
    return urls >= LEAST_URLS && urls * 2 > traps->urls;
}

/* The name goes into a command that may be pasted into a shell. */
static void add_name(creel__buffer *names, const char *name)
{
    if (names->len)
        creel__buffer_add_char(names, ',');
    for (; *name; name++) {
        bool plain = isalnum((unsigned char)*name) || strchr("_-.", *name);

        creel__buffer_add_char(names, (char)(plain ? *name : '*'));
        if (*name == '%' && name[1] && name[2])
            name += 2;
    }
}

static bool multiplies(const creel__traps *traps, const tally *parameter)
{
    return is_most(traps, parameter->urls) && parameter->variants * 2 > parameter->urls &&
           !chooses_content(parameter->text);
}

static const char *describe_parameters(const creel__traps *traps, creel__arena *arena)
{
    const tally *end = traps->parameters + SLOTS;
    creel__buffer names = {0};
    size_t facets = 0;
    int64_t urls = 0;
    bool any_known = false;

    for (const tally *at = traps->parameters; at < end; at++) {
        facets += multiplies(traps, at);
        any_known |= multiplies(traps, at) && at->is_idle;
    }
    for (const tally *at = traps->parameters; at < end; at++) {
        if (multiplies(traps, at) &&
            (any_known ? at->is_idle : at->paths >= LEAST_PATHS || facets >= LEAST_FACETS)) {
            add_name(&names, at->text);
            urls = at->urls > urls ? at->urls : urls;
        }
    }
    if (!urls)
        return NULL;

    const char *list = creel__buffer_move(&names, arena), *quote = strchr(list, '*') ? "'" : "";
    return creel__arena_printf(arena,
                               "%" PRId64 " of %" PRId64 " URLs have the parameter %s, and most "
                               "repeat another URL but for that; unless it changes what a page "
                               "holds, add -s %sstrip_params=%s%s",
                               urls, traps->urls, list, quote, list, quote);
}

/* It goes between a shell's single quotes. */
static const char *regex_for(const char *pattern, creel__arena *arena)
{
    creel__buffer regex = {0};

    for (const char *at = pattern; *at; at++) {
        if (*at == '#')
            creel__buffer_add_text(&regex, "\\d+");
        else if (*at == '\'')
            creel__buffer_add_char(&regex, '.');
        else
            creel__buffer_printf(&regex, "%s%c", strchr("\\^$.|?*+()[]{}", *at) ? "\\" : "", *at);
    }
    return creel__buffer_move(&regex, arena);
}

static const char *describe_token(const creel__traps *traps, const tally *token,
                                  creel__arena *arena)
{
    return creel__arena_printf(arena,
                               "%" PRId64 " of %" PRId64 " URLs have a long id after %s, and most "
                               "repeat another URL but for that; if it is a session id, add "
                               "--deny '//[^/]+%s([0-9A-Za-z]{%d}|[0-9A-Fa-f-]{36})'",
                               token->urls, traps->urls, token->text, regex_for(token->text, arena),
                               LEAST_TOKEN);
}

static const char *describe_calendar(const creel__traps *traps, const tally *calendar,
                                     creel__arena *arena)
{
    creel__buffer shown = {0};

    for (const char *at = calendar->text; *at; at++)
        creel__buffer_add_char(&shown, (char)(*at == '#' ? 'N' : *at));
    return creel__arena_printf(arena,
                               "%" PRId64 " of %" PRId64 " URLs are like %s, each found on the one "
                               "before, as in an endless calendar; to leave them out, add "
                               "--deny '%s$'",
                               calendar->urls, traps->urls, creel__buffer_move(&shown, arena),
                               regex_for(calendar->text, arena));
}

const char *creel__traps_describe(const creel__traps *traps, creel__arena *arena)
{
    for (const tally *at = traps->calendars; at < traps->calendars + SLOTS; at++) {
        /* An archive's list of pages goes deep too, but it ends. */
        if (is_most(traps, at->urls) && at->deepest - at->shallowest >= LEAST_LEVELS &&
            !strcasestr(at->text, "page"))
            return describe_calendar(traps, at, arena);
    }
    for (const tally *at = traps->tokens; at < traps->tokens + SLOTS; at++) {
        if (is_most(traps, at->urls) && at->variants * 2 > at->urls &&
            (at->is_idle || at->paths >= LEAST_PAGES_BEHIND_TOKEN))
            return describe_token(traps, at, arena);
    }
    if (is_most(traps, traps->sorted))
        return creel__arena_printf(arena,
                                   "%" PRId64 " of %" PRId64 " URLs have a sort order in their "
                                   "path; to leave them out, add --deny '" SORTED_PATH "'",
                                   traps->sorted, traps->urls);
    return describe_parameters(traps, arena);
}
