/* steps.h: the tree of steps that the flags of `creel crawl` and a spider file both become.
 *
 * The tree is complete when the open hook returns, and only read afterwards, so any thread may read
 * it. Its lists are linked through `next`, in the order written. A template is text in which
 * "${NAME}" stands for an argument and "${QUERY}" for a match. */
#ifndef CREEL_SPIDERS_STEPS_H
#define CREEL_SPIDERS_STEPS_H

#include "engine/job/blueprint.h"

/* Runs the next statement for each member of a linked list. */
/* NOLINTBEGIN(bugprone-macro-parentheses): `name` is a declarator. */
#define CREEL__LINKED(name, first) \
    for (__typeof__(*(first)) *name = (first); name; name = name->next)
/* NOLINTEND(bugprone-macro-parentheses) */

/* Names of meta that begin with this are the spider's own notes, and are not carried on. */
#define CREEL__OWN_META "creel/"

typedef struct creel__steps creel__steps;
typedef struct creel__page_kind creel__page_kind;

/* One way to get a field's value. The type and the regex may be NULL. */
typedef struct creel__lookup {
    struct creel__lookup *next; /* tried if this one gives nothing */
    const char *query, *type, *regex;
} creel__lookup;

typedef struct creel__field {
    struct creel__field *next;
    const char *name;
    creel__lookup lookup;
    const creel_value *fallback;
    bool list, required;
} creel__field;

typedef struct creel__item_step {
    struct creel__item_step *next;
    const char *table, *each;
    const char **key, **indexes;
    creel__field *fields; /* with none, each match chooses its own columns */
    bool auxiliary;
} creel__item_step;

/* Makes requests: for the start, for the links of a page, or for the entries of a sitemap. */
typedef struct creel__request_step {
    struct creel__request_step *next;
    const creel__page_kind *to;
    const char *each, *links;
    const char *url; /* a template */
    const char **allow, **deny;
    creel__field *carry;
    /* NULL, or a map of templates under "method", "headers", "json", "form", "priority", "settings"
     * and "render_steps". A start step's are filled in already. */
    const creel_value *request;
    creel_link_options link_options; /* made from `allow` and `deny` when the crawl opens */
} creel__request_step;

typedef enum creel__place {
    CREEL__IN_URL,
    CREEL__IN_JSON,
    CREEL__IN_FORM
} creel__place;

/* Repeats a page's request with another number or cursor in it. */
typedef struct creel__paging {
    creel__place place;
    const char *name;      /* of the parameter or form field, or a JSON Pointer */
    const char *cursor;    /* a query; NULL when the pages are numbered */
    const char *condition; /* a query, or NULL */
    int64_t first, step;
} creel__paging;

struct creel__page_kind {
    creel__page_kind *next;
    const creel__steps *steps;
    const char *name; /* also that of its callback */
    creel__item_step *items;
    creel__request_step *follow;
    creel__paging *paging;
    /* A kind with these steps has no others, and two more callbacks. */
    creel__request_step *sitemap;
    const char *robots_callback, *sitemap_callback;
};

typedef struct creel__argument {
    struct creel__argument *next;
    const char *name, *fallback;
    const char *value; /* the one in force, or NULL */
    bool secret;
} creel__argument;

typedef struct creel__login {
    const char *url; /* a template; NULL for the first start URL */
    const char *form, *check;
    const creel_value *fields; /* a map of templates */
} creel__login;

struct creel__steps {
    creel__blueprint *blueprint; /* whose data this is */
    creel__page_kind *kinds;
    creel__argument *arguments;
    creel__request_step *starts; /* the first also shapes the URLs that a command gives */
    creel__login *login;
    const char **header_names; /* that steps set and pages pass on; NULL for none */
    bool urls_given;           /* they replace those of `starts` */
    bool offline;              /* the pages come from a file, so there is nowhere to log in */
    bool carries;              /* each request gets the meta of the page that led to it */
};

/* steps.c */
/* An empty tree, in a new blueprint that owns it. */
creel__steps *creel__steps_new(const char *name);
/* Gives the blueprint its callbacks and tables, once every kind of page is there. */
void creel__steps_declare(creel__steps *steps);
/* The open hook. */
void creel__steps_open(creel_crawl *crawl);
/* The callback of a kind of page. */
void creel__page_kind_run(creel_response *res, const creel__page_kind *kind);
/* A copy that lives as long as the tree. NULL gives NULL. */
const char *creel__steps_keep(const creel__steps *steps, const char *text);

/* flags.c: fills in the tree of a built-in spider from a map of its arguments. A bad one fails the
 * running hook. */
void creel__flags_read(creel__steps *steps, const creel_value *arguments);

/* rows.c */
void creel__rows_emit(creel_response *res, const creel__item_step *step, const creel_match *page);
/* NULL where the field finds nothing. */
const creel_value *creel__field_value(const creel__field *field, const creel_match *within);
/* Adds the stage that drops a row which lacks a required field. */
void creel__rows_enforce_required(creel__blueprint *blueprint);

/* links.c */
void creel__links_prepare(const creel__steps *steps, creel__request_step *step,
                          const creel_crawl *crawl);
bool creel__step_wants(const creel__request_step *step, const char *url);
void creel__links_follow(creel_response *res, const creel__request_step *step,
                         const creel_match *page);
/* Follows `url` to a callback, with all that the page carries, and its headers. */
creel_request *creel__follow_carrying(creel_response *res, const creel__steps *steps,
                                      const char *url, const char *callback);
/* Applies a step's `request`, whose templates have been filled in. */
void creel__request_shape(creel_request *req, const creel_value *request);

/* paging.c */
/* False if the page lies past the last one. Otherwise it asks for the next, if there is one. */
bool creel__paging_continue(creel_response *res, const creel__page_kind *kind,
                            const creel_match *page);

/* sitemap.c: the three callbacks of a kind that reads sitemaps, and the idle hook. */
void creel__sitemap_enter(creel_response *res, const creel__page_kind *kind);
void creel__sitemap_read_robots(creel_response *res, void *kind);
void creel__sitemap_read(creel_response *res, void *kind);
void creel__sitemap_check_found(creel_crawl *crawl);

/* starts.c */
/* NULL, or what is wrong with the ranges in a start URL. */
const char *creel__ranges_check(const char *url);
/* The first URL that it stands for. */
const char *creel__ranges_first(const char *url);
/* Gives the blueprint its start URLs and hooks, once the start steps' templates are filled in. */
void creel__starts_declare(creel__steps *steps);

/* step_headers.c */
/* Notes the names of the steps' headers, and adds the stage that keeps them from other sites. */
void creel__step_headers_declare(creel__steps *steps);
/* Gives `req`, which may be NULL, the headers that steps gave to the page. */
void creel__step_headers_inherit(const creel__steps *steps, const creel_response *res,
                                 creel_request *req);

/* login.c */
/* From a coroutine. NULL, or why it failed. */
const char *creel__log_in(const creel__steps *steps, const creel_crawl *crawl);
/* The page that has the form, or NULL if there is no telling. */
const char *creel__login_url(const creel__steps *steps, const creel_crawl *crawl);
bool creel__is_logged_in(const creel__login *login, const creel_response *res);
/* Whether the site has answered with its login page in place of another. */
bool creel__login_is_asked_for(const creel__steps *steps, const creel_response *res);

/* relogin.c: adds the stages that log in again when the session ends. */
void creel__relogin_declare(creel__steps *steps);

/* templates.c. `within` is NULL where there is no page. */
/* NULL, or what is wrong. `each` is the query whose matches the template will be filled from. */
const char *creel__template_check(const creel__steps *steps, const char *text, bool has_page,
                                  const char *each);
/* These two give NULL if an argument or a match is missing. */
const char *creel__template_text(const creel__steps *steps, const char *text,
                                 const creel_match *within);
const char *creel__template_url(const creel__steps *steps, const char *text,
                                const creel_match *within);
/* Fills in all the text of a value. A match that stands alone keeps its JSON type, and text that
 * lacks a part becomes null. */
const creel_value *creel__template_value(const creel__steps *steps, const creel_value *value,
                                         const creel_match *within);
/* The template that stands for exactly this text. */
const char *creel__template_quote(const char *text);
/* The argument of that name, or NULL. */
const creel__argument *creel__argument_named(const creel__steps *steps, const char *name);
/* What a user types to give it. */
const char *creel__argument_option(const creel__argument *argument);

#endif
