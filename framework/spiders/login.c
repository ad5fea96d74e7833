/* login.c: submits a site's login form, and tells whether a page asks for it.
 *
 * The form is awaited and never queued, which keeps the password out of the crawl file. */
#include "steps.h"

#include <string.h>

bool creel__is_logged_in(const creel__login *login, const creel_response *res)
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

bool creel__login_is_asked_for(const creel__steps *steps, const creel_response *res)
{
    const creel__login *login = steps->login;
    bool was_redirected = creel_request_redirects(creel_response_request(res)) > 0;

    if (!creel_response_is_html(res))
        return false;
    if (!creel_css_first(creel_html(res), login->form))
        return was_redirected && is_login_url(steps, creel_response_url(res)) &&
               !creel__is_logged_in(login, res);
    /* Some sites show the form in the page's place. One that changes a password has other fields.
     */
    return !creel__is_logged_in(login, res) &&
           (was_redirected ||
            (!absent_field(login, res) && !is_login_url(steps, creel_response_url(res))));
}

/* NULL if the answer is a 2xx, and otherwise what went wrong. */
static const char *fetch(creel_request *req, const creel_response **res)
{
    /* A stored form has a stale token, and a stored answer starts no session. */
    creel_request_override(req, "cache", "false");

    const creel_result *result = creel_await(creel_fetch(req));

    *res = creel_result_response(result);
    if (creel_response_status(*res) / 100 == 2)
        return NULL;
    return *res ? creel_format("%s: HTTP %d", creel_request_url(req), creel_response_status(*res))
                : creel_result_message(result);
}

/* Points at a field that the page does not have, which is the usual mistake. */
static const char *likely_cause(const creel__login *login, const creel_response *page)
{
    const char *absent = absent_field(login, page);

    return absent ? creel_format("the form has no field named \"%s\"", absent)
                  : "are the user and the password right?";
}

static const char *submit(const creel__steps *steps, const creel_response *page)
{
    const creel__login *login = steps->login;
    creel_request *form = creel_form(page, login->form);
    const creel_response *answer;

    if (!form)
        return creel_format("the form on %s cannot be submitted", creel_response_url(page));
    CREEL_EACH(field, creel_value_members(login->fields))
        creel_form_set(
            form, creel_value_key(field),
            creel__template_text(steps, creel_value_text(field), creel_response_match(page)));

    const char *failure = fetch(form, &answer);

    if (failure || creel__is_logged_in(login, answer))
        return failure;
    return creel_format("nothing matches \"%s\" on %s; %s", login->check,
                        creel_response_url(answer), likely_cause(login, page));
}

const char *creel__login_url(const creel__steps *steps, const creel_crawl *crawl)
{
    const char *first = *creel_start_urls(crawl), *written = steps->login->url;

    return written ? creel_url_join(first, creel__template_url(steps, written, NULL)) : first;
}

const char *creel__log_in(const creel__steps *steps, const creel_crawl *crawl)
{
    const creel__login *login = steps->login;
    const creel_response *page;

    CREEL__LINKED(argument, steps->arguments)
        if (!argument->value)
            return creel_format("it needs %s", creel__argument_option(argument));

    creel_request *req = creel_request_new(NULL, creel__login_url(steps, crawl));
    const char *failure =
        req ? fetch(req, &page) : "it has no start URL to go by; give it a whole `url`";

    if (failure)
        return failure;
    if (creel_css_first(creel_html(page), login->form))
        return submit(steps, page);
    /* A site that still knows the cookies of the last run may show no form. */
    return creel__is_logged_in(login, page) ? NULL
                                            : creel_format("%s has no form that matches \"%s\"",
                                                           creel_response_url(page), login->form);
}
