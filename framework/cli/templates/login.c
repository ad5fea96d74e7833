/* Logs in, and then stores a row for each page. Start it at a page that shows the login form, with
 *     -a user=NAME --secret password=ENV_VAR
 * A secret is read from that environment variable, and is never stored or logged. */
#include <creel/creel.h>

static const char password_box[] = "input[type=password]";

/* Nothing here needs freeing, and a selector that finds nothing gives NULL. */
static void parse(creel_response *res)
{
    creel_item *row = creel_emit(res, "page");

    creel_item_set_text(row, "url", creel_response_url(res));
    creel_item_set_text(row, "heading", creel_css_text(creel_html(res), "h1"));

    /* The crawl acts as you: deny every link that ends the session or changes something. */
    creel_follow_links(
        res, CREEL_LINKS(.same_host = true, .deny = "(?i)(log|sign)[-_]?(out|off)|delete|remove"),
        parse);
}

static void log_in(creel_response *res)
{
    creel_crawl *crawl = creel_response_crawl(res);
    const char *user = creel_arg(crawl, "user"), *password = creel_arg(crawl, "password");

    if (!user || !password) {
        creel_abort(crawl, "give -a user=NAME --secret password=ENV_VAR");
        return;
    }

    /* The form keeps its hidden fields. Change these two names to those in your page. */
    creel_request *form = creel_form(res, password_box);
    creel_form_set(form, "username", user);
    creel_form_set(form, "password", password);

    /* Awaiting the form, rather than scheduling it, keeps the password out of the crawl file. The
     * session's cookies are sent with every later request. */
    creel_response *home = creel_await_response(creel_fetch(form));
    if (creel_css_first(creel_html(home), password_box))
        creel_error("the login was refused");
    else if (home)
        parse(home);
}

CREEL_SPIDER(.name = "example", /* the crawl file is named after it */
             .start_urls = CREEL_LIST("https://example.com/"),
             /* List every callback here. The first handles the start URLs. */
             .callbacks = CREEL_CALLBACKS(log_in, parse),
             /* A limit for the first tries. `creel settings` lists the other settings. */
             .settings = CREEL_LIST("max_pages=200"));
