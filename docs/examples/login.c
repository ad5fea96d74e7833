/* Logs in through a form with a CSRF token. The cookies are in the crawl file, so a crawl that is
 * killed resumes still logged in.
 *
 * PASSWORD=... creel run login.c https://example.com/login -a user=ann --secret password=PASSWORD
 */
#include <creel/creel.h>

static void order(creel_response *res)
{
    creel_item *item = creel_emit(res, "purchase");

    creel_item_set_text(item, "number", creel_css_text(creel_html(res), "h1"));
    creel_item_parse_number(item, "total", creel_css_text(creel_html(res), ".total"));
}

static void log_in(creel_response *res)
{
    creel_crawl *crawl = creel_response_crawl(res);
    creel_request *form = creel_form(res, "form#login"); /* with its hidden fields */

    creel_form_set(form, "user", creel_arg(crawl, "user"));
    creel_form_set(form, "password", creel_arg(crawl, "password"));

    creel_response *account = creel_await_response(creel_fetch(form));
    if (!creel_css_first(creel_html(account), "a.logout"))
        creel_abort(crawl, "the login was refused");
    creel_follow_css(account, "a.order", order);
}

CREEL_SPIDER(.name = "orders", .callbacks = CREEL_CALLBACKS(log_in, order));
