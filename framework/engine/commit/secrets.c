#include "engine/commit/commit.h"

static void mark_put(const creel__secrets *secrets, creel__arena *arena, creel__put *put)
{
    creel__span rest = put->value;
    creel_value *value = creel__mask_may_change(secrets, CREEL__MARK, rest)
                             ? creel__value_unpack(arena, &rest)
                             : NULL;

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

static void hide_in_message(const creel__secrets *secrets, creel__outcome *outcome,
                            const char **text)
{
    *text = creel__mask_text(secrets, CREEL__HIDE_IN_MESSAGE, &outcome->arena, *text);
}

void creel__mask_outcome(const creel__secrets *secrets, creel__outcome *outcome)
{
    if (!secrets->count)
        return;
    hide_in_message(secrets, outcome, &outcome->error);
    hide(secrets, outcome, &outcome->final_url);
    for (size_t i = 0; i < outcome->items.count; i++)
        creel__mask_value(secrets, CREEL__HIDE, &outcome->arena, &outcome->items.list[i]->fields);
    for (size_t i = 0; i < outcome->redirects.count; i++) {
        hide(secrets, outcome, &outcome->redirects.list[i].from_url);
        hide(secrets, outcome, &outcome->redirects.list[i].to_url);
    }
    for (size_t i = 0; i < outcome->problems.count; i++) {
        hide_in_message(secrets, outcome, &outcome->problems.list[i].message);
        hide(secrets, outcome, &outcome->problems.list[i].item);
    }
    for (size_t i = 0; i < outcome->responses.count; i++) {
        hide(secrets, outcome, &outcome->responses.list[i].url);
        creel__mask_headers(secrets, CREEL__HIDE, &outcome->arena,
                            &outcome->responses.list[i].headers);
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
