/* robots_rules.c: patterns and paths are brought to one spelling, and then compared as bytes.
 *
 * Matching never backtracks, so a pattern full of stars costs one pass over the path. */
#include "robots_rules.h"

#include "common.h"
#include "text/hex.h"

#include <strings.h>

typedef struct text {
    const char *at;
    size_t len;
} text;

typedef struct rule {
    char *pattern; /* without its final "$" */
    size_t len;
    bool anchored, allow;
} rule;

struct creel__robots {
    rule *rules; /* once parsed, the one that takes precedence first */
    size_t count, capacity;
    double delay;
};

typedef enum field {
    OTHER,
    USER_AGENT,
    ALLOW,
    DISALLOW,
    CRAWL_DELAY
} field;

typedef struct parser {
    text agent;
    creel__robots *named, *anyone; /* the groups for our agent, and those for "*" */
    bool found_named;
    bool in_named, in_anyone; /* whom the present group addresses */
    bool group_has_rule;      /* the group has had a rule, so a User-agent line starts another */
    /* Crawl-delay does not end a group, but its authors mean it for the agents just above it. */
    bool delay_for_named, delay_for_anyone, group_has_delay;
} parser;

static bool is_letter(int c)
{
    return (c | 0x20) >= 'a' && (c | 0x20) <= 'z';
}

static bool is_digit(int c)
{
    return c >= '0' && c <= '9';
}

static bool is_blank(char c)
{
    return c == ' ' || c == '\t';
}

static bool is_unreserved(int c)
{
    return is_letter(c) || is_digit(c) || c == '-' || c == '.' || c == '_' || c == '~';
}

/* Those whose escapes mean something else. "*", "$" and "'" are always escaped instead: the first
 * two to tell them from a pattern's operators, and the last because URLs escape it in queries. */
static bool is_delimiter(int c)
{
    return c && strchr("/?:@!&()+,;=[]", c);
}

/* Writes at most three bytes for each one read, and returns how many. */
static size_t normalize_escapes(text from, bool keep_stars, char *to)
{
    char *out = to;

    for (size_t i = 0; i < from.len; i++) {
        int c = (unsigned char)from.at[i];
        bool plain = is_unreserved(c) || is_delimiter(c) || (c == '*' && keep_stars);
        int escaped = creel__url_escape_at(from.at + i, from.at + from.len);

        if (escaped >= 0) {
            c = escaped;
            plain = is_unreserved(c);
            i += 2;
        }
        if (plain)
            *out++ = (char)c;
        else
            out = creel__url_put_escape(out, (uint8_t)c);
    }
    return (size_t)(out - to);
}

static bool matches(const rule *candidate, const char *path, size_t path_len)
{
    const char *piece = candidate->pattern, *pattern_end = piece + candidate->len;
    const char *path_end = path + path_len;

    for (bool first = true;; first = false) {
        const char *star = memchr(piece, '*', (size_t)(pattern_end - piece));
        size_t len = (size_t)((star ? star : pattern_end) - piece);
        size_t left = (size_t)(path_end - path);

        if (len > left)
            return false;
        if (!star && candidate->anchored)
            return (!first || len == left) && memcmp(path_end - len, piece, len) == 0;
        /* The earliest place for each piece leaves the most room for the rest. */
        path = memmem(path, first ? len : left, piece, len);
        if (!path || !star)
            return path != NULL;
        path += len;
        piece = star + 1;
    }
}

static void add_rule(creel__robots *group, text value, bool allow)
{
    bool anchored = value.at[value.len - 1] == '$';
    char *pattern = allocated(malloc(value.len * 3));

    value.len -= anchored;
    if (group->count == group->capacity) {
        group->capacity = group->capacity * 2 + 4;
        group->rules = allocated(reallocarray(group->rules, group->capacity, sizeof(rule)));
    }
    size_t len = normalize_escapes(value, true, pattern);
    group->rules[group->count++] = (rule){.pattern = allocated(realloc(pattern, len + 1)),
                                          .len = len,
                                          .anchored = anchored,
                                          .allow = allow};
}

static text trimmed(const char *at, const char *end)
{
    while (at < end && is_blank(*at))
        at++;
    while (at < end && is_blank(end[-1]))
        end--;
    return (text){at, (size_t)(end - at)};
}

static bool equal(text one, text other)
{
    return one.len == other.len && strncasecmp(one.at, other.at, one.len) == 0;
}

static text product_token(text name)
{
    size_t len = 0;

    while (len < name.len && (is_letter(name.at[len]) || is_digit(name.at[len]) ||
                              name.at[len] == '-' || name.at[len] == '_'))
        len++;
    return (text){name.at, len};
}

static field field_named(text name)
{
    static const struct {
        const char *name;
        field kind;
    } fields[] = {{"user-agent", USER_AGENT}, {"useragent", USER_AGENT},
                  {"user agent", USER_AGENT}, {"allow", ALLOW},
                  {"disallow", DISALLOW},     {"dissallow", DISALLOW},
                  {"disalow", DISALLOW},      {"crawl-delay", CRAWL_DELAY}};

    for (size_t i = 0; i < sizeof fields / sizeof *fields; i++)
        if (equal(name, (text){fields[i].name, strlen(fields[i].name)}))
            return fields[i].kind;
    return OTHER;
}

static void read_agent(parser *state, text value)
{
    bool named = state->agent.len > 0 && equal(product_token(value), state->agent);
    bool anyone = value.len > 0 && value.at[0] == '*' && (value.len == 1 || is_blank(value.at[1]));

    if (state->group_has_rule)
        state->in_named = state->in_anyone = false;
    if (state->group_has_rule || state->group_has_delay)
        state->delay_for_named = state->delay_for_anyone = false;
    state->group_has_rule = state->group_has_delay = false;
    state->found_named |= named;
    state->in_named |= named;
    state->delay_for_named |= named;
    state->in_anyone |= anyone;
    state->delay_for_anyone |= anyone;
}

static void read_rule(parser *state, text value, bool allow)
{
    state->group_has_rule = true;
    if (value.len > 0 && state->in_named)
        add_rule(state->named, value, allow);
    if (value.len > 0 && state->in_anyone)
        add_rule(state->anyone, value, allow);
}

static void read_delay(parser *state, text value)
{
    double seconds = 0, scale = 1;
    size_t i = 0;

    for (; i < value.len && is_digit(value.at[i]) && seconds < 1e9; i++)
        seconds = seconds * 10 + (value.at[i] - '0');
    if (i < value.len && value.at[i] == '.')
        for (i++; i < value.len && is_digit(value.at[i]); i++)
            seconds += (value.at[i] - '0') * (scale /= 10);
    state->group_has_delay = true;
    if (state->delay_for_named && seconds > state->named->delay)
        state->named->delay = seconds;
    if (state->delay_for_anyone && seconds > state->anyone->delay)
        state->anyone->delay = seconds;
}

static void read_line(parser *state, const char *at, const char *end)
{
    const char *comment = memchr(at, '#', (size_t)(end - at));
    text line = trimmed(at, comment ? comment : end);
    const char *divider = memchr(line.at, ':', line.len);

    end = line.at + line.len;
    /* People forget the colon. */
    if (!divider)
        for (divider = line.at; divider < end && !is_blank(*divider);)
            divider++;
    if (divider == end)
        return;

    field kind = field_named(trimmed(line.at, divider));
    text value = trimmed(divider + 1, end);
    if (kind == USER_AGENT)
        read_agent(state, value);
    else if (kind == ALLOW || kind == DISALLOW)
        read_rule(state, value, kind == ALLOW);
    else if (kind == CRAWL_DELAY)
        read_delay(state, value);
}

/* The longest pattern wins, and Allow wins a tie. */
static int compare_rules(const void *one_rule, const void *other_rule)
{
    const rule *one = one_rule, *other = other_rule;
    size_t one_len = one->len + one->anchored, other_len = other->len + other->anchored;

    if (one_len != other_len)
        return one_len > other_len ? -1 : 1;
    return other->allow - one->allow;
}

creel__robots *creel__robots_parse(const char *bytes, size_t len, const char *agent)
{
    parser state = {.agent = product_token((text){agent, strlen(agent)}),
                    .named = allocated(calloc(1, sizeof(creel__robots))),
                    .anyone = allocated(calloc(1, sizeof(creel__robots)))};
    size_t start = len >= 3 && memcmp(bytes, "\xEF\xBB\xBF", 3) == 0 ? 3 : 0;

    /* A line that the limit cuts is left out: half a pattern would match too much. */
    for (size_t i = start; len > 0 && i <= len && i <= CREEL__ROBOTS_MAX_BYTES; i++) {
        if (i == len || bytes[i] == '\n' || bytes[i] == '\r') {
            read_line(&state, bytes + start, bytes + i);
            start = i + 1;
        }
    }

    creel__robots *rules = state.found_named ? state.named : state.anyone;
    creel__robots_free(state.found_named ? state.anyone : state.named);
    if (rules->count > 0)
        qsort(rules->rules, rules->count, sizeof(rule), compare_rules);
    return rules;
}

void creel__robots_free(creel__robots *rules)
{
    if (!rules)
        return;
    for (size_t i = 0; i < rules->count; i++)
        free(rules->rules[i].pattern);
    free(rules->rules);
    free(rules);
}

/* The delay, and then each rule's marks and pattern. */
void creel__robots_save(const creel__robots *rules, creel_value *saved)
{
    creel_value_set_real(saved, NULL, rules->delay);
    for (size_t i = 0; i < rules->count; i++) {
        const rule *each = &rules->rules[i];

        creel_value_set_int(saved, NULL, each->anchored * 2 + each->allow);
        creel_value_set_blob(saved, NULL, each->pattern, each->len);
    }
}

creel__robots *creel__robots_load(const creel_value *saved)
{
    const creel_value **parts = creel_value_members(saved);
    creel__robots *rules = allocated(calloc(1, sizeof *rules));

    rules->delay = creel_value_real(*parts++, 0);
    rules->capacity = creel_value_count(saved) / 2 + 1;
    rules->rules = allocated(calloc(rules->capacity, sizeof(rule)));
    for (; *parts; parts += 2) {
        int64_t marks = creel_value_int(parts[0], 0);
        size_t len = 0;
        const char *pattern = creel_value_bytes(parts[1], &len);

        rules->rules[rules->count++] = (rule){.pattern = allocated(strndup(pattern, len)),
                                              .len = len,
                                              .anchored = marks & 2,
                                              .allow = marks & 1};
    }
    return rules;
}

bool creel__robots_allow(const creel__robots *rules, const char *path)
{
    if (!rules || rules->count == 0)
        return true;

    text given = {path, strcspn(path, "#")};
    if (given.len == strlen("/robots.txt") && memcmp(path, "/robots.txt", given.len) == 0)
        return true;

    char small[1024];
    char *normalized = given.len * 3 <= sizeof small ? small : allocated(malloc(given.len * 3));
    size_t len = normalize_escapes(given, false, normalized), i = 0;
    while (i < rules->count && !matches(&rules->rules[i], normalized, len))
        i++;
    if (normalized != small)
        free(normalized);
    return i == rules->count || rules->rules[i].allow;
}

double creel__robots_delay(const creel__robots *rules)
{
    return rules ? rules->delay : 0;
}
