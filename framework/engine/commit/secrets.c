#include "engine/commit/secrets.h"

#include "base/log.h"

/* A shorter one, such as "admin", also occurs by chance, and counts only as a whole value. */
enum {
    UNMISTAKABLE_BYTES = 8
};

static const char mark_start[] = "{secret:";
/* Stands for `mark_start` itself, so that a page cannot write a mark and be sent the secret. */
static const char escaped_start[] = "{secret:}";

static void add_spelling(creel__secrets *secrets, creel__arena *arena, const char *text,
                         const char *name, const char *kind)
{
    creel__spelling spelling = {
        creel__span_of(text),
        creel__span_of(creel__arena_printf(arena, "%s%s%s}", mark_start, name, kind))};
    creel__spelling *at = CREEL__APPEND(arena, *secrets);

    for (; at > secrets->list && at[-1].text.len < spelling.text.len; at--)
        at[0] = at[-1];
    *at = spelling;
    creel__log_hide(text);
}

static void learn(creel__secrets *secrets, creel__arena *arena, const char *name, creel__span text)
{
    static const char base[] = "http://h/?";
    creel__buffer spelt = {0};
    creel__url url;

    add_spelling(secrets, arena, creel__arena_copy(arena, text.data, text.len), name, "");
    creel__url_form_encode(&spelt, text, NULL);
    add_spelling(secrets, arena, creel__buffer_move(&spelt, arena), name, ":form");
    creel__json_write_text(&spelt, text.data, text.len);
    spelt.len--;
    add_spelling(secrets, arena, creel__buffer_move(&spelt, arena) + 1, name, ":json");
    if (creel__url_resolve(arena, NULL,
                           creel__span_of(creel__arena_printf(arena, "%s%s", base, text.data)),
                           NULL, &url) &&
        url.len >= sizeof base)
        add_spelling(secrets, arena, url.text + strlen(base), name, ":url");
}

void creel__secrets_learn(creel__secrets *secrets, creel__arena *arena, const creel_value *values)
{
    CREEL_EACH(value, creel_value_members(values)) {
        if (value->bytes.len)
            learn(secrets, arena, value->key, value->bytes);
    }
}

static bool starts_with(const char *at, const char *end, creel__span prefix)
{
    return (size_t)(end - at) >= prefix.len && *at == *prefix.data &&
           memcmp(at, prefix.data, prefix.len) == 0;
}

static bool stands_alone(creel__span text, const char *at, size_t len, creel__masking masking)
{
    /* A mark loses nothing, so it can also be put where the word is only part of a sentence. */
    const char *before = masking == CREEL__MARK ? "=\":\n /" : "=",
               *after = masking == CREEL__MARK ? "&\";@\r/" : "&";

    return (at == text.data || strchr(before, at[-1])) &&
           (at + len == text.data + text.len || strchr(after, at[len]));
}

/* What starts at `at`, and what to put there; or an empty text. */
static creel__spelling change_at(const creel__secrets *secrets, creel__masking masking,
                                 creel__span text, const char *at)
{
    const char *end = text.data + text.len;
    const creel__span start = creel__span_of(mark_start), escaped = creel__span_of(escaped_start);

    if (masking == CREEL__MARK && starts_with(at, end, start))
        return (creel__spelling){start, escaped};
    if (masking == CREEL__RESTORE && starts_with(at, end, escaped))
        return (creel__spelling){escaped, start};
    for (size_t i = 0; i < secrets->count; i++) {
        creel__spelling spelling = secrets->list[i];

        if (masking == CREEL__RESTORE) {
            if (starts_with(at, end, spelling.mark))
                return (creel__spelling){spelling.mark, spelling.text};
        } else if (starts_with(at, end, spelling.text) &&
                   (spelling.text.len >= UNMISTAKABLE_BYTES ||
                    stands_alone(text, at, spelling.text.len, masking))) {
            return masking == CREEL__MARK ? spelling
                                          : (creel__spelling){spelling.text, creel__span_of("***")};
        }
    }
    return (creel__spelling){0};
}

static bool may_change(const creel__secrets *secrets, creel__masking masking, creel__span text)
{
    if (!secrets->count || !text.len)
        return false;
    for (size_t i = 0; masking != CREEL__RESTORE && i < secrets->count; i++) {
        if (memmem(text.data, text.len, secrets->list[i].text.data, secrets->list[i].text.len))
            return true;
    }
    return masking != CREEL__HIDE && memmem(text.data, text.len, mark_start, strlen(mark_start));
}

creel__span creel__mask(const creel__secrets *secrets, creel__masking masking, creel__arena *arena,
                        creel__span text)
{
    creel__buffer out = {0};

    if (!may_change(secrets, masking, text))
        return text;
    for (const char *at = text.data; at < text.data + text.len;) {
        creel__spelling change = change_at(secrets, masking, text, at);

        if (change.text.len)
            creel__buffer_add(&out, change.mark.data, change.mark.len);
        else
            creel__buffer_add_char(&out, *at);
        at += change.text.len ? change.text.len : 1;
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

static void mask_headers(const creel__secrets *secrets, creel__masking masking, creel__arena *arena,
                         creel__headers *headers)
{
    for (uint32_t i = 0; i < headers->count; i++)
        headers->list[i].value = creel__mask_text(secrets, masking, arena, headers->list[i].value);
}

void creel__mask_request(const creel__secrets *secrets, creel__masking masking, creel_request *req)
{
    if (!secrets->count)
        return;
    mask_headers(secrets, masking, req->arena, &req->headers);
    req->body = creel__mask(secrets, masking, req->arena, req->body);
    creel__mask_value(secrets, masking, req->arena, req->meta);
    creel__mask_value(secrets, masking, req->arena, req->overrides);
}

static void mark_put(const creel__secrets *secrets, creel__arena *arena, creel__put *put)
{
    creel__span rest = put->value;
    creel_value *value =
        may_change(secrets, CREEL__MARK, rest) ? creel__value_unpack(arena, &rest) : NULL;

    put->key = creel__mask_text(secrets, CREEL__MARK, arena, put->key);
    if (value) {
        creel__mask_value(secrets, CREEL__MARK, arena, value);
        put->value = creel__packed(arena, value);
    }
}

static void hide(const creel__secrets *secrets, creel__outcome *outcome, const char **text)
{
    *text = creel__mask_text(secrets, CREEL__HIDE, &outcome->arena, *text);
}

void creel__mask_outcome(const creel__secrets *secrets, creel__outcome *outcome)
{
    if (!secrets->count)
        return;
    hide(secrets, outcome, &outcome->error);
    hide(secrets, outcome, &outcome->final_url);
    for (size_t i = 0; i < outcome->items.count; i++)
        creel__mask_value(secrets, CREEL__HIDE, &outcome->arena, &outcome->items.list[i]->fields);
    for (size_t i = 0; i < outcome->redirects.count; i++) {
        hide(secrets, outcome, &outcome->redirects.list[i].from_url);
        hide(secrets, outcome, &outcome->redirects.list[i].to_url);
    }
    for (size_t i = 0; i < outcome->problems.count; i++) {
        hide(secrets, outcome, &outcome->problems.list[i].message);
        hide(secrets, outcome, &outcome->problems.list[i].item);
    }
    for (size_t i = 0; i < outcome->responses.count; i++) {
        hide(secrets, outcome, &outcome->responses.list[i].url);
        mask_headers(secrets, CREEL__HIDE, &outcome->arena, &outcome->responses.list[i].headers);
    }
    for (size_t i = 0; i < outcome->links.count; i++) {
        hide(secrets, outcome, &outcome->links.list[i].url);
        hide(secrets, outcome, &outcome->links.list[i].text);
    }
    for (size_t i = 0; i < outcome->counts.count; i++)
        hide(secrets, outcome, &outcome->counts.list[i].name);
    for (size_t i = 0; i < outcome->puts.count; i++)
        mark_put(secrets, &outcome->arena, &outcome->puts.list[i]);
}
