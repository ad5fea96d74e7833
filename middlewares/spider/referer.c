/* referer.c: tells each link's server which page it was found on, as far as the policy allows.
 *
 * The policy is the request's override, or else the page's Referrer-Policy, or else the setting. */
#include "../support/common.h"
#include "../support/referer_policy.h"

/* A page's links come one after another, so what depends on the page alone is worked out once. */
typedef struct referer {
    const creel_value *setting;
    const creel__referer_policy *usual;
    const creel_response *page; /* only compared: it may be gone */
    char *page_url, *full, *origin;
    const creel__referer_policy *page_policy;
} referer;

static bool is_policy(const creel_value *value)
{
    return creel__referer_policy_named(creel_value_text(value));
}

static const creel__setting_check policy_check = {
    is_policy, "a policy such as no-referrer, same-origin or strict-origin-when-cross-origin"};

static creel_deferred *open_referer(creel_stage *self)
{
    referer *state = creel_stage_data(self);

    state->setting = stage_setting(self, "referer_policy");
    state->usual = creel__referer_policy_named(creel_value_text(state->setting));
    return creel_pass();
}

static void forget_page(referer *state)
{
    free(state->page_url);
    free(state->full);
    free(state->origin);
}

static creel_deferred *close_referer(creel_stage *self)
{
    forget_page(creel_stage_data(self));
    return creel_pass();
}

static void learn_page(referer *state, const creel_response *page)
{
    creel__referer parts = creel__referer_of(creel_response_url(page));

    forget_page(state);
    state->page = page;
    state->page_url = allocated(strdup(creel_response_url(page)));
    state->full = allocated(strdup(parts.full));
    state->origin = allocated(strdup(parts.origin));
    state->page_policy =
        creel__referer_policy_named(creel_response_header(page, "Referrer-Policy"));
    /* Whoever switched the header off does not want a site to switch it on again. */
    if (!state->page_policy || state->usual == creel__referer_policy_named("no-referrer"))
        state->page_policy = state->usual;
}

static creel_deferred *add_referer(creel_stage *self, const creel_response *from,
                                   creel_request *req)
{
    referer *state = creel_stage_data(self);

    if (creel_request_header(req, "Referer"))
        return creel_pass();
    if (from != state->page || strcmp(creel_response_url(from), state->page_url) != 0)
        learn_page(state, from);

    const creel_value *setting = creel_request_setting(req, "referer_policy");
    const creel__referer_policy *own =
        setting == state->setting ? NULL : creel__referer_policy_named(creel_value_text(setting));
    const creel__referer_policy *policy = own ? own : state->page_policy;

    creel_request_set_header(req, "Referer",
                             creel__referer_for(&(creel__referer){state->full, state->origin},
                                                policy, creel_request_url(req)));
    return creel_pass();
}

CREEL_SPIDER_MIDDLEWARE(.name = "referer", .order = 700,
                        .declares = CREEL__SETTINGS({"referer_policy", CREEL_SETTING_TEXT,
                                                     "no-referrer-when-downgrade",
                                                     "The Referrer Policy of pages that state none",
                                                     .scope = CREEL__PER_REQUEST,
                                                     .check = &policy_check}),
                        .data_size = sizeof(referer), .open = open_referer, .close = close_referer,
                        .request = add_referer, .skips_duplicates = true);
