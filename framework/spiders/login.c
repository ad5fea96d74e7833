/* login.c: submits a site's login form at the beginning of each run.
 *
 * The form is awaited and never queued, which keeps the password out of the crawl file. */
#include "steps.h"

#include <string.h>

static bool is_logged_in(const creel__login *login, const creel_response *res)
{
    const creel_match *match = creel_query_first(creel_response_match(res), login->check);
    const char *text = creel_value_text(creel_match_value(match, NULL));

    return text && !creel_regex_test(text, "^(false|0)$");
}

/* The first of the login's fields that the page does not have, or NULL. */
static const char *absent_field(const creel__login *login, const creel_response *page)
{
    CREEL_EACH(field, creel_value_members(login->fields)) {
        creel_value *variables = creel_map_new();

        creel_value_set_text(variables, "name", creel_value_key(field));
        if (!*creel_xpath_with(creel_html(page), "//*[@name = $name]", variables))
            return creel_value_key(field);
    }
    return NULL;
}

static bool is_login_url(const creel__steps *steps, const char *url)
{
    const char *written = steps->login->url;
    const char *login_url =
        written ? creel_url_join(url, creel__template_url(steps, written, NULL)) : NULL;

    return login_url && strcmp(creel_url_part(login_url, CREEL_URL_PATH),
                               creel_url_part(url, CREEL_URL_PATH)) == 0;
}

bool creel__login_was_lost(const creel__steps *steps, const creel_response *res)
{
    const creel__login *login = steps->login;

    if (!creel_response_is_html(res) || !creel_css_first(creel_html(res), login->form) ||
        is_logged_in(login, res))
        return false;
    /* Some sites show the form in the page's place. One that changes a password has other fields.
     */
    return creel_request_redirects(creel_response_request(res)) > 0 ||
           (!absent_field(login, res) && !is_login_url(steps, creel_response_url(res)));
}

/* NULL, having failed the hook, unless the answer is a 2xx. */
static creel_response *fetch(const creel_request *req)
{
    const creel_result *result = creel_await(creel_fetch(req));
    creel_response *res = creel_result_response(result);

    if (res && creel_response_status(res) / 100 == 2)
        return res;
    creel_error("the login failed: %s: %s", creel_request_url(req),
                res ? creel_format("HTTP %d", creel_response_status(res))
                    : creel_result_message(result));
    return NULL;
}

/* Points at a field that the page does not have, which is the usual mistake. */
static const char *likely_cause(const creel__login *login, const creel_response *page)
{
    const char *absent = absent_field(login, page);

    return absent ? creel_format("the form has no field named \"%s\"", absent)
                  : "are the user and the password right?";
}

static void submit(const creel__steps *steps, const creel_response *page)
{
    const creel__login *login = steps->login;
    creel_request *form = creel_form(page, login->form);

    CREEL_EACH(field, creel_value_members(login->fields))
        creel_form_set(
            form, creel_value_key(field),
            creel__template_text(steps, creel_value_text(field), creel_response_match(page)));

    const creel_response *answer = form ? fetch(form) : NULL;

    if (answer && !is_logged_in(login, answer))
        creel_error("the login failed: nothing matches \"%s\" on %s; %s", login->check,
                    creel_response_url(answer), likely_cause(login, page));
}

void creel__log_in(const creel__steps *steps, creel_crawl *crawl)
{
    const creel__login *login = steps->login;
    const char *first = *creel_start_urls(crawl);

    CREEL__LINKED(argument, steps->arguments) {
        if (!argument->value) {
            creel_error("the login needs %s", creel__argument_option(argument));
            return;
        }
    }

    const creel_request *req = creel_request_new(
        NULL,
        login->url ? creel_url_join(first, creel__template_url(steps, login->url, NULL)) : first);

    if (!req) {
        creel_error("the login has no start URL to go by; give it a whole `url`");
        return;
    }

    const creel_response *page = fetch(req);

    /* A site that still knows the cookies of the last run may show no form. */
    if (page && creel_css_first(creel_html(page), login->form))
        submit(steps, page);
    else if (page && !is_logged_in(login, page))
        creel_error("the login failed: %s has no form that matches \"%s\"",
                    creel_response_url(page), login->form);
}
