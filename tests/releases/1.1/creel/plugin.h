/* plugin.h: declaring a spider and stages.
 *
 * A file declares its spider with CREEL_SPIDER. It declares a stage with CREEL_MIDDLEWARE,
 * CREEL_SPIDER_MIDDLEWARE, CREEL_FILTER or CREEL_PROCESSOR. Each macro takes the fields of a struct
 * below, and a field that you leave out does nothing. C++ needs the fields in the order that they
 * have here.
 *
 * Creel does not copy a declaration, so what it points to must be static, as the macros make it.
 * The macros also set `size`. Structs grow only at the end, so a compiled plugin keeps working with
 * a later Creel. */
#ifndef CREEL_PLUGIN_H
#define CREEL_PLUGIN_H

#include <creel/links.h>
#include <creel/request.h>

/* Says how a setting's text is read. */
typedef enum creel_setting_type {
    CREEL_SETTING_TEXT,
    CREEL_SETTING_BOOL,
    CREEL_SETTING_INT, /* not negative */
    CREEL_SETTING_REAL,
    CREEL_SETTING_SECONDS, /* "1.5", "500ms", "2m" */
    CREEL_SETTING_SIZE,    /* "256MB" */
    CREEL_SETTING_LIST,    /* separated by commas; "\," is a comma itself */
    CREEL_SETTING_SECRET   /* text that is never stored or logged */
} creel_setting_type;

/* Declares one setting, in CREEL_SETTINGS. This struct never grows. */
typedef struct creel_setting_row {
    const char *name;
    creel_setting_type type;
    const char *fallback; /* the default as a user would write it, or NULL for no value */
    const char *help;
} creel_setting_row;

/* Gives an item type's table a key or indexes, in CREEL_TABLES. */
typedef struct creel_table {
    const char *name;
    /* The fields that identify a row. A later item of the pass with the same key updates it. */
    const char *const *key;
    const char *const *indexes; /* fields to index, each on its own */
} creel_table;

/* Says which links to take from a page and what to do with them, in CREEL_RULES. `allow` and `deny`
 * are regular expressions for the URL. The first rule that wants a link takes it. */
typedef struct creel_rule {
    const char *allow;
    const char *deny;
    creel_callback *callback; /* NULL: the page is fetched only for its links */
    bool follow;              /* apply the rules to that page too; implied with no callback */
    const creel_link_options *links; /* further options, from CREEL_LINKS */
    creel_callback *errback;         /* runs in place of the callback if the request fails */
    /* Sees each request that the rule makes, to set its meta, priority or headers. */
    void (*process_request)(creel_request *req, const creel_link *link);
} creel_rule;

/* A spider's callbacks and their names. CREEL_CALLBACKS fills it in. */
typedef struct creel_callbacks {
    const char *names;
    creel_callback *const *functions;
} creel_callbacks;

/* A spider's rules. CREEL_RULES fills it in. */
typedef struct creel_rules {
    size_t row_size, count;
    const creel_rule *rows;
} creel_rules;

/* A spider's keys and indexes. CREEL_TABLES fills it in. */
typedef struct creel_tables {
    size_t row_size, count;
    const creel_table *rows;
} creel_tables;

/* One of a spider's hooks. It runs as a coroutine and may await, even when the spider is
 * parallel. */
typedef void creel_crawl_hook(creel_crawl *crawl);

/* The fields of CREEL_SPIDER. docs/spiders.md explains them with examples. */
typedef struct creel_spider {
    size_t size;
    const char *name;                   /* the crawl file is NAME.db by default */
    const char *const *start_urls;      /* URLs on the command line replace them */
    const char *const *allowed_domains; /* the default of the setting of that name */
    const char *const *settings;        /* each "NAME=VALUE" */
    const creel_setting_row *declares;  /* settings of its own */
    creel_tables tables;
    creel_rules rules;
    creel_callbacks callbacks; /* the first handles start URLs; errbacks are listed too */
    bool parallel;             /* callbacks run on the thread pool, share nothing and never await */
    size_t data_size;          /* bytes for creel_crawl_data */
    creel_crawl_hook *open;    /* at the beginning of every run */
    creel_crawl_hook *start; /* makes the start requests; runs in each run until it has returned */
    creel_crawl_hook *idle;  /* when nothing is left; the crawl goes on if it schedules more */
    creel_crawl_hook *close; /* at the end of every run */
} creel_spider;

/* A stage's open, idle or close hook. The crawl waits for the Deferred that it returns. */
typedef creel_deferred *creel_stage_hook(creel_stage *self);

#define CREEL_STAGE_HEAD_                                                                        \
    size_t size;                                                                                 \
    const char *name;                                                                            \
    int order;                         /* its place among the stages of its kind; 0 means 500 */ \
    bool coroutine;                    /* its hooks may await */                                 \
    const creel_setting_row *declares; /* settings of its own */                                 \
    size_t data_size;                  /* bytes for creel_stage_data */                          \
    creel_stage_hook *open;            /* a failure here ends the crawl before it starts */      \
    creel_stage_hook *idle;            /* when nothing is left to fetch */                       \
    creel_stage_hook *close

/* The fields of CREEL_MIDDLEWARE. The request hooks of all middlewares run in rising `order` before
 * a download. Their response hooks, or their error hooks, run in falling `order` after it.
 * docs/middlewares.md says what each can return. */
typedef struct creel_middleware {
    CREEL_STAGE_HEAD_;
    creel_deferred *(*request)(creel_stage *self, creel_request *req);
    creel_deferred *(*response)(creel_stage *self, creel_response *res);
    creel_deferred *(*error)(creel_stage *self, const creel_request *req,
                             const creel_result *failure);
    size_t host_data_size;          /* bytes for creel_host_data */
    creel_free_fn *clear_host_data; /* frees what one host's data points to */
    /* Lets Creel write out the data of a host that has no request in progress. It may come back at
     * another address. Otherwise the data stays in memory until the crawl ends. Since 1.1. */
    bool host_data_may_leave;
    /* Data that holds pointers needs these as well. The first fills an empty list, and the second
     * reads that list into zeroed data. They may call only the creel_value functions. Since 1.1. */
    void (*save_host_data)(const void *data, creel_value *saved);
    void (*load_host_data)(void *data, const creel_value *saved);
} creel_middleware;

/* The fields of CREEL_SPIDER_MIDDLEWARE. Response hooks run in rising `order` before the callback.
 * The other hooks run after it, in falling `order`. The request and item hooks see each request and
 * item that the callback made. The error hook runs if the callback failed, and forgives the failure
 * by returning creel_pass(). */
typedef struct creel_spider_middleware {
    CREEL_STAGE_HEAD_;
    creel_deferred *(*response)(creel_stage *self, creel_response *res);
    creel_deferred *(*request)(creel_stage *self, const creel_response *from, creel_request *req);
    creel_deferred *(*item)(creel_stage *self, creel_item *item);
    creel_deferred *(*error)(creel_stage *self, creel_response *res, const creel_result *failure);
    /* Spares the request hook the links that will be dropped as duplicates, as most are. */
    bool skips_duplicates;
} creel_spider_middleware;

/* The fields of CREEL_FILTER. Filters and processors form one chain, in rising `order`. Those with
 * the same order run in the order of their declarations. */
typedef struct creel_filter {
    CREEL_STAGE_HEAD_;
    creel_deferred *(*item)(creel_stage *self, const creel_item *item);
} creel_filter;

/* The fields of CREEL_PROCESSOR. They are those of a filter, but the hook may change the item. */
typedef struct creel_processor {
    CREEL_STAGE_HEAD_;
    creel_deferred *(*item)(creel_stage *self, creel_item *item);
} creel_processor;

/* Declares a spider, as in `CREEL_SPIDER(.name = "shop", .callbacks = CREEL_CALLBACKS(list));`. It
 * takes the fields of creel_spider. */
#define CREEL_SPIDER(...) CREEL_DECLARE_(creel_spider, CREEL_KIND_SPIDER, __COUNTER__, __VA_ARGS__)

/* Declares a downloader middleware, which sees each request before it is sent and each response
 * that comes back. It takes the fields of creel_middleware. */
#define CREEL_MIDDLEWARE(...) \
    CREEL_DECLARE_(creel_middleware, CREEL_KIND_MIDDLEWARE, __COUNTER__, __VA_ARGS__)

/* Declares a spider middleware, which sees what goes into a callback and what comes out. It takes
 * the fields of creel_spider_middleware. */
#define CREEL_SPIDER_MIDDLEWARE(...) \
    CREEL_DECLARE_(creel_spider_middleware, CREEL_KIND_SPIDER_MIDDLEWARE, __COUNTER__, __VA_ARGS__)

/* Declares a filter, which sees each item and may drop it. It takes the fields of creel_filter. */
#define CREEL_FILTER(...) CREEL_DECLARE_(creel_filter, CREEL_KIND_FILTER, __COUNTER__, __VA_ARGS__)

/* Declares a processor, which sees each item and may change or drop it. It takes the fields of
 * creel_processor. */
#define CREEL_PROCESSOR(...) \
    CREEL_DECLARE_(creel_processor, CREEL_KIND_PROCESSOR, __COUNTER__, __VA_ARGS__)

/* clang-format off */
/* Makes an array of strings that ends with NULL, as in `CREEL_LIST("a.example", "b.example")`. */
#define CREEL_LIST(...) CREEL_ARRAY_(char const *, __VA_ARGS__, NULL)

/* Makes the `declares` of a spider or a stage. Each argument is a creel_setting_row, as in
 * `CREEL_SETTINGS({"bargain", CREEL_SETTING_REAL, "1", "A price to stop at"})`. */
#define CREEL_SETTINGS(...) \
    CREEL_ARRAY_(creel_setting_row, __VA_ARGS__, {NULL, CREEL_SETTING_TEXT, NULL, NULL})

/* Makes a spider's `callbacks`, as in `CREEL_CALLBACKS(list, product)`. List every callback and
 * errback. A queued request stores its callback's name, so a rebuilt spider can resume a crawl. */
#define CREEL_CALLBACKS(...) {#__VA_ARGS__, CREEL_ARRAY_(creel_callback *, __VA_ARGS__, NULL)}

/* Makes a spider's `rules`. Each argument is a creel_rule, as in
 * `CREEL_RULES({.allow = "/posts/", .callback = post})`. */
#define CREEL_RULES(...) CREEL_ROWS_(creel_rule, __VA_ARGS__)

/* Makes a spider's `tables`. Each argument is a creel_table, as in
 * `CREEL_TABLES({.name = "product", .key = CREEL_LIST("sku")})`. */
#define CREEL_TABLES(...) CREEL_ROWS_(creel_table, __VA_ARGS__)

/* The rest serves the macros above, and a plugin need not use it. */

/* Tells creel_declare which struct it is given. */
typedef enum creel_kind {
    CREEL_KIND_SPIDER,
    CREEL_KIND_MIDDLEWARE,
    CREEL_KIND_SPIDER_MIDDLEWARE,
    CREEL_KIND_FILTER,
    CREEL_KIND_PROCESSOR
} creel_kind;

/* Registers a spider or a stage when its file is loaded. The macros above call it, so you need not.
 * Neither pointer is copied, and neither may be NULL. `needs` is "creel-plugin-needs:MAJOR.MINOR";
 * Creel looks for that text in a file before it loads the file. */
CREEL_API void creel_declare(creel_kind kind, const void *declaration, const char *needs);

/* NOLINTBEGIN(bugprone-macro-parentheses): `type` is a type. */
#ifdef __cplusplus
#define CREEL_ARRAY_(type, ...) \
    ([] { static type const rows[] = {__VA_ARGS__}; return +rows; }())
#define CREEL_COUNT_(type, ...) \
    ([] { static type const rows[] = {__VA_ARGS__}; return sizeof rows / sizeof(type); }())
#else
#define CREEL_ARRAY_(type, ...) ((type const[]){__VA_ARGS__})
#define CREEL_COUNT_(type, ...) (sizeof((type const[]){__VA_ARGS__}) / sizeof(type))
#endif
#define CREEL_ROWS_(type, ...) \
    {sizeof(type), CREEL_COUNT_(type, __VA_ARGS__), CREEL_ARRAY_(type, __VA_ARGS__)}

#define CREEL_QUOTE_(text) #text
#define CREEL_NEEDS_(major, minor) "creel-plugin-needs:" CREEL_QUOTE_(major) "." CREEL_QUOTE_(minor)
#define CREEL_DECLARE_(type, kind, n, ...) CREEL_DECLARE_NUMBERED_(type, kind, n, __VA_ARGS__)
#define CREEL_DECLARE_NUMBERED_(type, kind, n, ...)                                         \
    _Pragma("GCC diagnostic push")                                                          \
    _Pragma("GCC diagnostic ignored \"-Wmissing-field-initializers\"")                      \
    static const type creel_declared_##n = {.size = sizeof(type), __VA_ARGS__};             \
    _Pragma("GCC diagnostic pop")                                                           \
    __attribute__((constructor(1000 + n))) static void creel_declare_##n(void)              \
    {                                                                                       \
        creel_declare(kind, &creel_declared_##n,                                            \
                      CREEL_NEEDS_(CREEL_VERSION_MAJOR, CREEL_VERSION_MINOR));              \
    }                                                                                       \
    struct creel_declared_##n##_needs_a_semicolon
/* NOLINTEND(bugprone-macro-parentheses) */
/* clang-format on */

#endif
