/* plugin.h: how a file declares its spider and its stages.
 *
 * An omitted field does nothing. Each struct begins with its size and grows only at the end, so a
 * compiled plugin keeps working. C++ needs the fields in the order they have here. Declarations are
 * not copied: what they point to must be static, as the macros make it. */
#ifndef CREEL_PLUGIN_H
#define CREEL_PLUGIN_H

#include <creel/links.h>
#include <creel/request.h>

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

/* One row of the settings table. Its size is fixed. */
typedef struct creel_setting_row {
    const char *name;
    creel_setting_type type;
    const char *fallback; /* as a user would write it, or NULL for no value */
    const char *help;
} creel_setting_row;

/* What the crawl file should know of an item type. */
typedef struct creel_table {
    const char *name;
    const char *const *key; /* a later item of the pass with these fields equal updates the row */
    const char *const *indexes; /* fields to index, each on its own */
} creel_table;

/* Which links to take from a page, and what to do with them. Patterns are regular expressions. */
typedef struct creel_rule {
    const char *allow;
    const char *deny;
    creel_callback *callback; /* NULL: the page is fetched only for its links */
    bool follow;              /* apply the rules to that page too; implied with no callback */
    const creel_link_options *links; /* further options, from CREEL_LINKS */
    creel_callback *errback;
    /* Sees each request that the rule makes, to set its meta, priority or headers. */
    void (*process_request)(creel_request *req, const creel_link *link);
} creel_rule;

/* These three are filled by the macros of the same names. */
typedef struct creel_callbacks {
    const char *names;
    creel_callback *const *functions;
} creel_callbacks;

typedef struct creel_rules {
    size_t row_size, count;
    const creel_rule *rows;
} creel_rules;

typedef struct creel_tables {
    size_t row_size, count;
    const creel_table *rows;
} creel_tables;

/* A spider's hooks are coroutines, even when it is parallel. */
typedef void creel_crawl_hook(creel_crawl *crawl);

typedef struct creel_spider {
    size_t size;
    const char *name;
    const char *const *start_urls;
    const char *const *allowed_domains; /* the default of the setting of that name */
    const char *const *settings;        /* each "NAME=VALUE" */
    const creel_setting_row *declares;  /* settings of its own */
    creel_tables tables;
    creel_rules rules;
    creel_callbacks callbacks; /* the first handles start URLs; errbacks are listed too */
    bool parallel;             /* callbacks run on the thread pool, share nothing and never await */
    size_t data_size;
    creel_crawl_hook *open;  /* at the beginning of every run */
    creel_crawl_hook *start; /* in place of scheduling the start URLs; until it has once returned */
    creel_crawl_hook *idle;  /* when nothing is left; the crawl goes on if it schedules more */
    creel_crawl_hook *close; /* at the end of every run */
} creel_spider;

typedef creel_deferred *creel_stage_hook(creel_stage *self);

#define CREEL_STAGE_HEAD_                                                        \
    size_t size;                                                                 \
    const char *name;                                                            \
    int order;      /* lower is nearer the engine; 0 means 500 */                \
    bool coroutine; /* its hooks may await */                                    \
    const creel_setting_row *declares;                                           \
    size_t data_size;                                                            \
    creel_stage_hook *open; /* a failure here ends the crawl before it starts */ \
    creel_stage_hook *idle;                                                      \
    creel_stage_hook *close

/* Request hooks run in rising order, and response and error hooks in falling order. */
typedef struct creel_middleware {
    CREEL_STAGE_HEAD_;
    creel_deferred *(*request)(creel_stage *self, creel_request *req);
    creel_deferred *(*response)(creel_stage *self, creel_response *res);
    creel_deferred *(*error)(creel_stage *self, const creel_request *req,
                             const creel_result *failure);
    size_t host_data_size;
    creel_free_fn *clear_host_data; /* frees what one host's data points to */
    /* An idle host's data may be written out, and come back at another address. Otherwise it stays
     * in memory until the crawl ends. Since 1.1. */
    bool host_data_may_leave;
    /* Data that holds pointers needs these as well. The first fills an empty list, and the second
     * reads that list into zeroed data. They may call only the creel_value functions. Since 1.1. */
    void (*save_host_data)(const void *data, creel_value *saved);
    void (*load_host_data)(void *data, const creel_value *saved);
} creel_middleware;

/* Response hooks run in rising order before the callback. The others run after it, in falling
 * order: on each request and item that it made, or on its failure, which a pass forgives. */
typedef struct creel_spider_middleware {
    CREEL_STAGE_HEAD_;
    creel_deferred *(*response)(creel_stage *self, creel_response *res);
    creel_deferred *(*request)(creel_stage *self, const creel_response *from, creel_request *req);
    creel_deferred *(*item)(creel_stage *self, creel_item *item);
    creel_deferred *(*error)(creel_stage *self, creel_response *res, const creel_result *failure);
    /* The request hook need not see what will be dropped as a duplicate, as most links are. */
    bool skips_duplicates;
} creel_spider_middleware;

/* Filters and processors form one chain, in rising order; equals run as they were declared. */
typedef struct creel_filter {
    CREEL_STAGE_HEAD_;
    creel_deferred *(*item)(creel_stage *self, const creel_item *item);
} creel_filter;

typedef struct creel_processor {
    CREEL_STAGE_HEAD_;
    creel_deferred *(*item)(creel_stage *self, creel_item *item);
} creel_processor;

#define CREEL_SPIDER(...) CREEL_DECLARE_(creel_spider, CREEL_KIND_SPIDER, __COUNTER__, __VA_ARGS__)
#define CREEL_MIDDLEWARE(...) \
    CREEL_DECLARE_(creel_middleware, CREEL_KIND_MIDDLEWARE, __COUNTER__, __VA_ARGS__)
#define CREEL_SPIDER_MIDDLEWARE(...) \
    CREEL_DECLARE_(creel_spider_middleware, CREEL_KIND_SPIDER_MIDDLEWARE, __COUNTER__, __VA_ARGS__)
#define CREEL_FILTER(...) CREEL_DECLARE_(creel_filter, CREEL_KIND_FILTER, __COUNTER__, __VA_ARGS__)
#define CREEL_PROCESSOR(...) \
    CREEL_DECLARE_(creel_processor, CREEL_KIND_PROCESSOR, __COUNTER__, __VA_ARGS__)

/* clang-format off */
#define CREEL_LIST(...) CREEL_ARRAY_(char const *, __VA_ARGS__, NULL)
#define CREEL_SETTINGS(...) \
    CREEL_ARRAY_(creel_setting_row, __VA_ARGS__, {NULL, CREEL_SETTING_TEXT, NULL, NULL})
#define CREEL_CALLBACKS(...) {#__VA_ARGS__, CREEL_ARRAY_(creel_callback *, __VA_ARGS__, NULL)}
#define CREEL_RULES(...) CREEL_ROWS_(creel_rule, __VA_ARGS__)
#define CREEL_TABLES(...) CREEL_ROWS_(creel_table, __VA_ARGS__)

/* The rest serves the macros above. */

typedef enum creel_kind {
    CREEL_KIND_SPIDER,
    CREEL_KIND_MIDDLEWARE,
    CREEL_KIND_SPIDER_MIDDLEWARE,
    CREEL_KIND_FILTER,
    CREEL_KIND_PROCESSOR
} creel_kind;

/* `needs` is "creel-plugin-needs:MAJOR.MINOR". The loader looks for it in the file before loading. */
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
