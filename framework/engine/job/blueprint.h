/* blueprint.h: the spider and the stages of one crawl, put together at run time.
 *
 * A plugin's declarations, a spider file, the flags of `creel crawl` and `creel parse` all arrive
 * at a blueprint. It serves one crawl, which it must outlive, and cannot be changed once that runs.
 * Two blueprints share nothing. This is all that a built-in spider may use beyond the public API.
 */
#ifndef CREEL_ENGINE_JOB_BLUEPRINT_H
#define CREEL_ENGINE_JOB_BLUEPRINT_H

#include <creel/creel.h>

typedef struct creel__blueprint creel__blueprint;
typedef void creel__bound_callback(creel_response *res, void *data);
typedef void creel__start_shaper(creel_request *req, void *data);

typedef struct creel__stage_options {
    int order;     /* 0 keeps its own */
    bool built_in; /* it opens before those of plugins */
    void *data;    /* what creel_stage_data gives; NULL for its `data_size` zeroed bytes */
} creel__stage_options;

/* Copies the declaration, whatever its size, but not what that points to. */
creel__blueprint *creel__blueprint_new(const creel_spider *declared);
void creel__blueprint_free(creel__blueprint *blueprint);
/* The copy. Its fields can be changed, but for `callbacks` and `data_size`. */
creel_spider *creel__blueprint_spider(creel__blueprint *blueprint);
/* What creel_crawl_data gives. */
void *creel__blueprint_data(const creel__blueprint *blueprint);
/* Zeroed memory that lives as long as the blueprint. */
void *creel__blueprint_alloc(creel__blueprint *blueprint, size_t size);

/* The queue stores a request's callback by name. The first callback handles start URLs. */
void creel__blueprint_add_callback(creel__blueprint *blueprint, const char *name,
                                   creel__bound_callback *function, void *data);
/* "" always counts: it is the callback of a page that is fetched only for the spider's rules. */
bool creel__blueprint_has_callback(const creel__blueprint *blueprint, const char *name);
/* `shape` sets the callback, headers and so on of each start request that the spider did not make
 * itself, such as one from a list. Whoever makes such a request calls creel__start_shape. */
void creel__blueprint_shape_starts(creel__blueprint *blueprint, creel__start_shaper *shape,
                                   void *data);
void creel__start_shape(creel_request *req);
/* Says that `joined` stands for `patterns`, so that the summary names those as they were written.
 * Both are copied. An open hook may still call this. */
void creel__blueprint_note_patterns(creel__blueprint *blueprint, const char *joined,
                                    const char *const *patterns);
/* Copies `declaration`, which is the struct for that kind. */
void creel__blueprint_add_stage(creel__blueprint *blueprint, creel_kind kind,
                                const void *declaration, creel__stage_options options);

/* For a request that has been scheduled, or NULL. Both return it. A name that is not the
 * blueprint's fails the running callback. */
creel_request *creel__request_set_callback(creel_request *req, const char *name);
creel_request *creel__request_set_errback(creel_request *req, const char *name);
/* As creel_follow, with the method, headers, body, meta and settings of the page's own request. */
creel_request *creel__follow_again(creel_response *res, const char *link);
/* Whether the URL matches a step's `allow`. The summary names a pattern that none ever did. */
bool creel__url_is_allowed(const char *url, const char *pattern);
/* Whether the crawl applies the spider's rules to a page that this callback handles. */
bool creel__callback_follows_rules(const creel_crawl *crawl, const char *name);

#endif
