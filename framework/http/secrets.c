#include "http/secrets.h"

#include "base/log.h"
#include "base/secret_rule.h"

enum {
    ARGUMENT = CREEL__SECRET_ARGUMENT,
    MARKED = ARGUMENT | CREEL__SECRET_SETTING,
    GUESSED = CREEL__SECRET_GUESSED,
    ANY = MARKED | GUESSED | CREEL__SECRET_UNMARKED
};

/* A mark loses nothing, so it can also be put where a short secret is only part of a sentence. */
#define BEFORE_MARK "=\":\n /"
#define AFTER_MARK "&\";@\r/"

static const struct {
    unsigned kinds, short_kinds;
    bool marks;
    const char *before, *after; /* as in creel__secret_places */
} rules[] = {
    [CREEL__HIDE] = {MARKED, MARKED, false, "=", "&"},
    [CREEL__HIDE_IN_MESSAGE] = {ANY, ANY, false, NULL, NULL},
    [CREEL__MARK] = {MARKED, MARKED, true, BEFORE_MARK, AFTER_MARK},
    [CREEL__MARK_IN_HEADER] = {MARKED | GUESSED, MARKED | GUESSED, true, BEFORE_MARK, AFTER_MARK},
    /* With the user and the password both "admin", a new password must not change the user. */
    [CREEL__MARK_IN_COMMAND] = {MARKED, ARGUMENT, true, BEFORE_MARK, AFTER_MARK},
    [CREEL__MARK_IN_PATH] = {MARKED, ARGUMENT, true, NULL, NULL},
    [CREEL__MARK_IN_EARLY_PATH] = {ARGUMENT, ARGUMENT, true, NULL, NULL},
    [CREEL__RESTORE] = {.kinds = MARKED | GUESSED | CREEL__SECRET_FORMER},
};

static const char mark_start[] = "{secret:";
/* Stands for `mark_start` itself, so that a page cannot write a mark and be sent the secret. */
static const char escaped_start[] = "{secret:}";

static void add_spelling(creel__secrets *secrets, creel__arena *arena, creel__spelling spelling,
                         const char *text, const char *how)
{
    bool may_be_restored = spelling.kind & rules[CREEL__RESTORE].kinds;

    spelling.text = creel__span_of(text);
    spelling.mark = creel__span_of(creel__arena_printf(arena, "%s%s}", spelling.mark.data, how));
    /* Most secrets are spelt alike in every way, and one search is enough. */
    for (size_t i = 0; i < secrets->count; i++) {
        if (secrets->list[i].name == spelling.name && strcmp(secrets->list[i].text.data, text) == 0)
            spelling.kind = CREEL__SECRET_FORMER;
    }
    if (spelling.kind == CREEL__SECRET_FORMER && !may_be_restored)
        return;
    if (spelling.kind != CREEL__SECRET_FORMER)
        creel__log_hide(text, spelling.in_url);

    creel__spelling *at = CREEL__APPEND(arena, *secrets);

    for (; at > secrets->list && at[-1].text.len < spelling.text.len; at--)
        at[0] = at[-1];
    *at = spelling;
}

/* `stem` has the name, the kind and the beginning of the mark. */
static void add_spellings(creel__secrets *secrets, creel__arena *arena, creel__spelling stem,
                          const char *text)
{
    static const char base[] = "http://h/?";
    creel__buffer spelt = {0};
    creel__url url;

    if (!*text)
        return;
    add_spelling(secrets, arena, stem, text, "");
    creel__url_form_encode(&spelt, creel__span_of(text), NULL);
    add_spelling(secrets, arena, stem, creel__buffer_move(&spelt, arena), ":form");
    creel__json_write_text(&spelt, text, strlen(text));
    spelt.len--;
    add_spelling(secrets, arena, stem, creel__buffer_move(&spelt, arena) + 1, ":json");
    for (const char *c = text; *c; c++)
        creel__buffer_add(&spelt, *c == '\'' ? "''" : c, *c == '\'' ? 2 : 1);
    add_spelling(secrets, arena, stem, creel__buffer_move(&spelt, arena), ":sql");
    if (creel__url_resolve(arena, NULL,
                           creel__span_of(creel__arena_printf(arena, "%s%s", base, text)), NULL,
                           &url) &&
        url.len >= sizeof base)
        add_spelling(secrets, arena, stem, url.text + strlen(base), ":url");
}

void creel__secrets_learn(creel__secrets *secrets, creel__arena *arena, creel__secret_kind kind,
                          const char *name, creel__span text, bool in_url)
{
    creel__spelling stem = {.name = name, .kind = kind, .in_url = in_url};
    creel__buffer unescaped = {0};

    if (!text.len)
        return;
    stem.mark.data = creel__arena_printf(arena, "%s%s", mark_start, name);
    add_spellings(secrets, arena, stem, creel__arena_copy(arena, text.data, text.len));
    stem.mark.data = creel__arena_printf(arena, "%s:unescaped", stem.mark.data);
    creel__url_unescape(&unescaped, text, false);
    add_spellings(secrets, arena, stem, creel__buffer_move(&unescaped, arena));
}

bool creel__has_mark(const char *text)
{
    return text && strstr(text, mark_start);
}

static bool starts_with(const char *at, const char *end, creel__span prefix)
{
    return (size_t)(end - at) >= prefix.len && *at == *prefix.data &&
           memcmp(at, prefix.data, prefix.len) == 0;
}

static bool counts_at(const creel__spelling *spelling, creel__masking masking, creel__span text,
                      const char *at)
{
    const creel__secret_places places = {.in_url = spelling->in_url && !rules[masking].marks,
                                         .alone = spelling->kind & rules[masking].short_kinds,
                                         .before = rules[masking].before,
                                         .after = rules[masking].after};

    return creel__secret_counts(text, (creel__span){at, spelling->text.len}, places);
}

typedef struct replacement {
    creel__span from, to;
} replacement;

/* What starts at `at`, and what to put there; or an empty text. */
static replacement change_at(const creel__secrets *secrets, creel__masking masking,
                             creel__span text, const char *at)
{
    const char *end = text.data + text.len;
    const creel__span start = creel__span_of(mark_start), escaped = creel__span_of(escaped_start);
    bool marks = rules[masking].marks;

    if (marks && starts_with(at, end, start))
        return (replacement){start, escaped};
    if (masking == CREEL__RESTORE && starts_with(at, end, escaped))
        return (replacement){escaped, start};
    for (size_t i = 0; i < secrets->count; i++) {
        const creel__spelling *spelling = &secrets->list[i];

        if (!(spelling->kind & rules[masking].kinds))
            continue;
        if (masking == CREEL__RESTORE) {
            if (starts_with(at, end, spelling->mark))
                return (replacement){spelling->mark, spelling->text};
        } else if (starts_with(at, end, spelling->text) && counts_at(spelling, masking, text, at)) {
            return (replacement){spelling->text, marks ? spelling->mark : creel__span_of("***")};
        }
    }
    return (replacement){0};
}

bool creel__mask_may_change(const creel__secrets *secrets, creel__masking masking, creel__span text)
{
    if (!secrets->count || !text.len)
        return false;
    for (size_t i = 0; masking != CREEL__RESTORE && i < secrets->count; i++) {
        const creel__spelling *spelling = &secrets->list[i];

        if ((spelling->kind & rules[masking].kinds) &&
            memmem(text.data, text.len, spelling->text.data, spelling->text.len))
            return true;
    }
    return (rules[masking].marks || masking == CREEL__RESTORE) &&
           memmem(text.data, text.len, mark_start, strlen(mark_start));
}

creel__span creel__mask(const creel__secrets *secrets, creel__masking masking, creel__arena *arena,
                        creel__span text)
{
    creel__buffer out = {0};

    if (!creel__mask_may_change(secrets, masking, text))
        return text;
    for (const char *at = text.data; at < text.data + text.len;) {
        replacement change = change_at(secrets, masking, text, at);

        if (change.from.len)
            creel__buffer_add(&out, change.to.data, change.to.len);
        else
            creel__buffer_add_char(&out, *at);
        at += change.from.len ? change.from.len : 1;
    }
    text.len = out.len;
    text.data = creel__buffer_move(&out, arena);
    return text;
}

const char *creel__mask_text(const creel__secrets *secrets, creel__masking masking,
                             creel__arena *arena, const char *text)
{
    return text && secrets->count ? creel__mask(secrets, masking, arena, creel__span_of(text)).data
                                  : text;
}

void creel__mask_value(const creel__secrets *secrets, creel__masking masking, creel__arena *arena,
                       creel_value *value)
{
    creel_type type = secrets->count ? creel_value_type(value) : CREEL_NULL;

    if (type == CREEL_TEXT || type == CREEL_BLOB)
        value->bytes = creel__mask(secrets, masking, arena, value->bytes);
    for (size_t i = 0; (type == CREEL_LIST || type == CREEL_MAP) && i < value->count; i++)
        creel__mask_value(secrets, masking, arena, value->members[i]);
}

void creel__mask_headers(const creel__secrets *secrets, creel__masking masking, creel__arena *arena,
                         creel__headers *headers)
{
    for (uint32_t i = 0; i < headers->count; i++)
        headers->list[i].value = creel__mask_text(secrets, masking, arena, headers->list[i].value);
}

void creel__mask_request(const creel__secrets *secrets, creel__masking masking, creel_request *req)
{
    if (!secrets->count)
        return;
    creel__mask_headers(secrets, masking == CREEL__MARK ? CREEL__MARK_IN_HEADER : masking,
                        req->arena, &req->headers);
    req->body = creel__mask(secrets, masking, req->arena, req->body);
    creel__mask_value(secrets, masking, req->arena, req->meta);
    creel__mask_value(secrets, masking, req->arena, req->overrides);
}
