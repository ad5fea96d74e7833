/* json_parse.c: reads JSON, as sites write it, straight into an arena.
 *
 * Most of the time goes into touching new memory, so little is used: a container's members wait on
 * a stack until their number is known, and keys and small scalars that repeat are stored once. */
#include "base/headroom.h"
#include "base/json_number.h"
#include "base/scope.h"
#include "base/value.h"

#include <endian.h>
#include <math.h>
#include <stdlib.h>

enum {
    MAX_DEPTH = 256,
    MAX_BYTES = 1 << 30,
    CACHE_BITS = 8,
    SHARED_INTEGERS = 1000,
    HUGE_LIST = 1 << 16 /* members; its place on the stack is not copied, but given away */
};

typedef struct parser {
    creel__arena *arena;
    size_t most_bytes; /* of the arena */
    const char *end;
    const char *problem, *problem_at;
    creel_value **stack;
    size_t height, capacity;
    creel__buffer unescaped;
    creel__span keys[1 << CACHE_BITS];
    creel_value *scalars[1 << CACHE_BITS];
} parser;

static const char too_large[] = "its values need too much memory";

/* The functions that read take the place to start, and give the place after what they read. On a
 * fault they give NULL. */
static const char *fail(parser *self, const char *at, const char *problem)
{
    self->problem = at < self->end ? problem : "unexpected end of data";
    self->problem_at = at;
    return NULL;
}

static const char *skip_long_space(const parser *self, const char *at)
{
    for (const char *end = self->end; at < end; at++) {
        if (*at == ' ' || *at == '\n' || *at == '\t' || *at == '\r')
            continue;
        if (*at != '/' || at + 1 == end || (at[1] != '/' && at[1] != '*'))
            return at;

        const char *close = at[1] == '/' ? "\n" : "*/";
        if (!(at = memmem(at + 2, (size_t)(end - at - 2), close, strlen(close))))
            break;
        at += strlen(close) - 1;
    }
    return self->end;
}

/* White space and comments. */
static inline const char *skip_space(const parser *self, const char *at)
{
    if (at < self->end && *at == ' ')
        at++;
    return at<self->end && * at> ' ' && *at != '/' ? at : skip_long_space(self, at);
}

static inline bool is_at(const parser *self, const char *at, char c)
{
    return at < self->end && *at == c;
}

/* Sixteen bytes, which the compiler compares at once. */
typedef char lanes __attribute__((vector_size(16)));

/* Where the first quote or backslash is in those bytes; their number if there is none. */
static inline size_t special_in(lanes bytes, char quote)
{
    lanes found = (lanes)((bytes == quote) | (bytes == '\\'));
    uint64_t halves[2];

    memcpy(halves, &found, sizeof halves);
    if (halves[0])
        return (size_t)__builtin_ctzll(le64toh(halves[0])) / 8;
    return halves[1] ? 8 + (size_t)__builtin_ctzll(le64toh(halves[1])) / 8 : sizeof bytes;
}

/* The next quote or backslash, or the end. With `copy`, what comes before that is added to it. */
static inline const char *find_special(const char *at, const char *end, char quote,
                                       creel__buffer *copy)
{
    for (lanes bytes; (size_t)(end - at) >= sizeof bytes; at += sizeof bytes) {
        memcpy(&bytes, at, sizeof bytes);

        size_t plain = special_in(bytes, quote);

        if (copy) {
            memcpy(creel__buffer_reserve(copy, sizeof bytes), &bytes, sizeof bytes);
            copy->len += plain;
        }
        if (plain < sizeof bytes)
            return at + plain;
    }
    for (; at < end && *at != quote && *at != '\\'; at++) {
        if (copy)
            creel__buffer_add_char(copy, *at);
    }
    return at;
}

/* The number in a "\uXXXX" at that place, or -1. */
static int32_t code_unit_at(const char *at, const char *end)
{
    int32_t unit = 0;

    if (end - at < 6 || at[0] != '\\' || at[1] != 'u')
        return -1;
    for (int i = 2; i < 6; i++) {
        unsigned digit = (unsigned)at[i] - '0', letter = ((unsigned)at[i] | 0x20) - 'a';

        if (digit > 9 && letter > 5)
            return -1;
        unit = unit << 4 | (int32_t)(digit <= 9 ? digit : letter + 10);
    }
    return unit;
}

static const char *read_code_point(parser *self, const char *at)
{
    static const uint8_t leads[] = {0, 0xc0, 0xe0, 0xf0};
    int32_t point = code_unit_at(at, self->end), low;

    if (point < 0)
        return fail(self, at, "invalid escape in a string");
    at += 6;
    if (point >> 10 == 0xd800 >> 10 && (low = code_unit_at(at, self->end)) >> 10 == 0xdc00 >> 10) {
        point = 0x10000 + ((point & 0x3ff) << 10 | (low & 0x3ff));
        at += 6;
    } else if (point >> 11 == 0xd800 >> 11) {
        point = 0xfffd;
    }

    int more = (point >= 0x80) + (point >= 0x800) + (point >= 0x10000);
    char *out = creel__buffer_reserve(&self->unescaped, 4);

    for (int i = more; i > 0; i--, point >>= 6)
        out[i] = (char)(0x80 | (point & 0x3f));
    out[0] = (char)(leads[more] | point);
    self->unescaped.len += (size_t)more + 1;
    return at;
}

static const char *read_escaped(parser *self, const char *at, char quote, creel__span *text)
{
    static const char meanings[128] = {
        ['"'] = '"',  ['\''] = '\'', ['\\'] = '\\', ['/'] = '/', ['b'] = '\b',
        ['f'] = '\f', ['n'] = '\n',  ['r'] = '\r',  ['t'] = '\t'};

    for (self->unescaped.len = 0; at;) {
        const char *special =
            *at == '\\' ? at : find_special(at, self->end, quote, &self->unescaped);

        if (is_at(self, special, quote)) {
            *text = (creel__span){self->unescaped.data, self->unescaped.len};
            return special + 1;
        }
        if (self->end - special < 3)
            return fail(self, self->end, NULL);
        if ((uint8_t)special[1] < sizeof meanings && meanings[(uint8_t)special[1]]) {
            creel__buffer_add_char(&self->unescaped, meanings[(uint8_t)special[1]]);
            at = special + 2;
        } else if ((at = read_code_point(self, special)) == self->end) {
            return fail(self, at, NULL);
        }
    }
    return NULL;
}

/* `*text` is lent until the next string is read. */
static inline const char *read_string(parser *self, const char *at, creel__span *text)
{
    const char quote = *at++, *special = find_special(at, self->end, quote, NULL);

    if (special == self->end)
        return fail(self, special, NULL);
    if (*special != quote)
        return read_escaped(self, at, quote, text);
    *text = (creel__span){at, (size_t)(special - at)};
    return special + 1;
}

static inline uint64_t mix(uint64_t word)
{
    return word * 0x9e3779b97f4a7c15;
}

static inline uint64_t hash_key(creel__span key)
{
    const uint8_t *bytes = (const uint8_t *)key.data;
    uint32_t first, last;

    if (key.len < sizeof first)
        return key.len ? mix(bytes[0] | bytes[key.len / 2] << 8 | bytes[key.len - 1] << 16 |
                             key.len << 24)
                       : 0;
    memcpy(&first, bytes, sizeof first);
    memcpy(&last, bytes + key.len - sizeof last, sizeof last);
    return mix(((uint64_t)first << 32 | last) + (key.len << 16) + bytes[key.len / 2]);
}

static inline const char *keep_key(parser *self, creel__span key, uint64_t hash)
{
    creel__span *kept = &self->keys[hash >> (64 - CACHE_BITS)];

    if (!kept->data || kept->len != key.len || memcmp(kept->data, key.data, key.len) != 0)
        *kept = (creel__span){creel__arena_copy(self->arena, key.data, key.len), key.len};
    return kept->data;
}

static inline creel_value *keep(parser *self, creel_value content)
{
    creel_value *value = creel__arena_alloc(self->arena, sizeof *value);

    *value = content;
    return value;
}

/* `bits` may be those of a real. Field by field, since copying a struct that has only just been
 * filled stalls the processor. */
static inline creel_value *keep_scalar(parser *self, const char *key, creel_type type, int64_t bits)
{
    creel_value *value = memset(creel__arena_alloc(self->arena, sizeof *value), 0, sizeof *value);

    value->type = type;
    value->key = key;
    value->integer = bits;
    return value;
}

static inline creel_value *keep_text(parser *self, const char *key, creel__span text)
{
    char *copy = creel__arena_alloc(self->arena, text.len + 1);

    if (text.len)
        memcpy(copy, text.data, text.len);
    copy[text.len] = '\0';
    return keep(self, (creel_value){.type = CREEL_TEXT, .key = key, .bytes = {copy, text.len}});
}

static inline creel_value *keep_shared(parser *self, const char *key, creel_type type,
                                       int64_t integer)
{
    creel_value **kept = &self->scalars[mix((uintptr_t)key * 1024 + (uint64_t)integer * 4 + type) >>
                                        (64 - CACHE_BITS)];

    if (!*kept || (*kept)->key != key || (*kept)->type != type || (*kept)->integer != integer)
        *kept = keep_scalar(self, key, type, integer);
    return *kept;
}

/* Any case will do, since Python's True and False find their way into pages. */
static const char *read_word(parser *self, const char *at, const char *key, creel_value **value)
{
    static const struct {
        creel__span word;
        creel_value content;
    } words[] = {{{"true", 4}, {CREEL_BOOL, .integer = 1}},
                 {{"false", 5}, {CREEL_BOOL, .integer = 0}},
                 {{"null", 4}, {CREEL_NULL, .integer = 0}},
                 {{"nan", 3}, {CREEL_REAL, .real = NAN}},
                 {{"infinity", 8}, {CREEL_REAL, .real = INFINITY}},
                 {{"-infinity", 9}, {CREEL_REAL, .real = -INFINITY}}};

    for (size_t i = 0; i < CREEL__COUNT(words); i++) {
        creel__span word = words[i].word;
        size_t same = 0;

        while (same < word.len && at + same < self->end &&
               (at[same] >= 'A' ? at[same] | 0x20 : at[same]) == word.data[same])
            same++;
        if (same == word.len) {
            *value = keep_shared(self, key, words[i].content.type, words[i].content.integer);
            return at + same;
        }
    }
    return fail(self, at, "unexpected character");
}

static inline void push(parser *self, creel_value *value)
{
    if (self->height == self->capacity) {
        self->capacity = self->capacity * 2 + 64;
        self->stack = creel__realloc(self->stack, self->capacity * sizeof *self->stack);
    }
    self->stack[self->height++] = value;
}

static const char *read_container(parser *self, const char *at, int depth, creel_value *container);

static inline const char *read_value(parser *self, const char *at, int depth, const char *key,
                                     creel_value **value)
{
    creel_value number;
    creel__span text;
    const char *after;

    if (at == self->end)
        return fail(self, at, NULL);
    if (*at == '"' || *at == '\'') {
        if ((after = read_string(self, at, &text)))
            *value = keep_text(self, key, text);
        return after;
    }
    if (*at == '{' || *at == '[') {
        *value = keep(self, (creel_value){.type = *at == '{' ? CREEL_MAP : CREEL_LIST,
                                          .key = key,
                                          .arena = self->arena});
        return depth < MAX_DEPTH ? read_container(self, at + 1, depth + 1, *value)
                                 : fail(self, at, "nesting too deep");
    }
    if (!(after = creel__json_number(at, self->end, &number)))
        return read_word(self, at, key, value);
    if (number.type == CREEL_TEXT)
        *value = keep_text(self, key, number.bytes);
    else if (number.type == CREEL_INT && (uint64_t)number.integer < SHARED_INTEGERS)
        *value = keep_shared(self, key, CREEL_INT, number.integer);
    else
        *value = keep_scalar(self, key, number.type, number.integer);
    return after;
}

/* `*seen` has a bit for each key of the map so far, and `*may_repeat` is set if this one's was. */
static inline const char *read_key(parser *self, const char *at, const char **key, uint64_t *seen,
                                   bool *may_repeat)
{
    creel__span text;

    if (!is_at(self, at, '"') && !is_at(self, at, '\''))
        return fail(self, at, "a quoted name was expected");
    if (!(at = read_string(self, at, &text)))
        return NULL;
    if (text.data == self->unescaped.data && text.len)
        text.len = strnlen(text.data, text.len);

    uint64_t hash = hash_key(text), bit = (uint64_t)1 << (hash >> 50 & 63);

    *key = keep_key(self, text.len ? text : (creel__span){"", 0}, hash);
    *may_repeat = *seen & bit;
    *seen |= bit;
    if (!is_at(self, at, ':') && !is_at(self, at = skip_space(self, at), ':'))
        return fail(self, at, "':' was expected");
    return skip_space(self, at + 1);
}

/* False unless a small map has that key already. A large one finds repeats as it builds its index.
 */
static bool replace_member(parser *self, size_t first, creel_value *member)
{
    for (size_t i = first; i < self->height && i - first < CREEL__LARGEST_UNINDEXED_MAP; i++) {
        const char *key = self->stack[i]->key;

        if (*key == *member->key && strcmp(key, member->key) == 0) {
            self->stack[i] = member;
            return true;
        }
    }
    return false;
}

static void close_container(parser *self, creel_value *container, size_t first)
{
    size_t count = self->height - first;

    if (container->type == CREEL_LIST && count >= HUGE_LIST && first < count) {
        push(self, NULL);

        creel_value **whole = self->stack;

        self->stack = memcpy(creel__malloc(first * sizeof *whole), whole, first * sizeof *whole);
        self->capacity = first;
        creel__list_adopt(container, whole + first, count);
        creel__arena_defer(self->arena, free, whole);
        self->arena->bytes += (first + count) * sizeof *whole;
    } else {
        creel__container_fill(container, self->stack + first, count);
    }
    self->height = first - 1;
}

static const char *read_container(parser *self, const char *at, int depth, creel_value *container)
{
    const bool is_map = container->type == CREEL_MAP;
    const char close = is_map ? '}' : ']';
    uint64_t seen = 0;

    push(self, NULL); /* the spare place that creel__list_adopt needs */

    const size_t first = self->height;

    while (!is_at(self, at = skip_space(self, at), close)) {
        const char *key = NULL;
        bool may_repeat = false;
        creel_value *member;

        if (self->arena->bytes + self->height * sizeof member > self->most_bytes)
            return fail(self, at, too_large);
        if ((is_map && !(at = read_key(self, at, &key, &seen, &may_repeat))) ||
            !(at = read_value(self, at, depth, key, &member)))
            return NULL;
        if (!may_repeat || !replace_member(self, first, member))
            push(self, member);
        if (is_at(self, at, ',') || is_at(self, at = skip_space(self, at), ','))
            at++;
        else if (!is_at(self, at, close))
            return fail(self, at, is_map ? "',' or '}' was expected" : "',' or ']' was expected");
    }
    close_container(self, container, first);
    return at + 1;
}

/* `*error` becomes too_large if the arena would pass `most_bytes`. */
static creel_value *parse_within(creel__arena *arena, creel__span json, size_t most_bytes,
                                 size_t *used, const char **error)
{
    const char *start = json.len ? json.data : "", *at = start;
    parser self = {.arena = arena, .most_bytes = most_bytes, .end = start + json.len};
    creel_value *value = NULL;

    if (json.len >= 3 && memcmp(start, "\xef\xbb\xbf", 3) == 0)
        at += 3;
    at = json.len > MAX_BYTES ? fail(&self, at, "larger than 1 GiB")
                              : read_value(&self, skip_space(&self, at), 0, NULL, &value);
    if (at && (at = skip_space(&self, at)) < self.end && !used)
        at = fail(&self, at, "text follows the value");
    free(self.stack);
    creel__buffer_free(&self.unescaped);
    if (used)
        *used = (size_t)((at ? at : self.problem_at) - start);
    if (!at && error)
        *error = self.problem == too_large
                     ? self.problem
                     : creel__arena_printf(arena, "malformed JSON at byte %td: %s",
                                           self.problem_at - start, self.problem);
    return at ? value : NULL;
}

creel_value *creel__json_parse(creel__arena *arena, creel__span json, size_t *used,
                               const char **error)
{
    /* Values take up to 20 times the room of their text. */
    size_t room = json.len < CREEL__UNASKED_BYTES / 8 ? SIZE_MAX : creel__headroom();

    if (room == SIZE_MAX)
        return parse_within(arena, json, SIZE_MAX, used, error);

    /* A long string or list is held twice for a moment, so some room is kept back. */
    const char *problem = too_large;
    creel_value *value = NULL;

    if (used)
        *used = 0;
    if (json.len <= room / 2 && creel__may_take(json.len, "its JSON"))
        value = parse_within(arena, json, arena->bytes + room / 4 * 3, used, &problem);
    if (!value && problem == too_large)
        creel__refuse_memory("its JSON");
    if (!value && error)
        *error = problem;
    return value;
}

const creel_value *creel_value_parse(const char *json)
{
    const char *error = NULL;
    const creel_value *value =
        json ? creel__json_parse(creel__scope_arena(), creel__span_of(json), NULL, &error) : NULL;

    if (error)
        creel_warn("%s", error);
    return value;
}
