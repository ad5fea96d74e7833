/* fleet.h: one crawl shared by many workers through Redis. Built only with CREEL_WITH_REDIS. */
#ifndef CREEL_STORAGE_REDIS_FLEET_H
#define CREEL_STORAGE_REDIS_FLEET_H

#include "engine/schedule/frontier.h"

typedef struct creel__redis_address {
    const char *host, *port; /* or else */
    const char *socket_path;
    const char *user, *password; /* each may be NULL */
    const char *database;
    const char *shown;      /* for messages */
    struct ssl_ctx_st *tls; /* NULL for none */
} creel__redis_address;

/* Each may be NULL. */
typedef struct creel__redis_tls_files {
    const char *ca_file, *client_cert, *client_key, *key_password;
} creel__redis_tls_files;

/* Returns NULL, or what is wrong, in words that repeat no login. `password`, which may be
 * NULL, and `files` serve where the URL has none. */
const char *creel__redis_address_parse(creel__arena *arena, const char *url, const char *password,
                                       creel__redis_tls_files files, creel__redis_address *address);

/* What it points to outlives the frontier. */
typedef struct creel__fleet_options {
    creel__redis_address address;
    const char *crawl, *spider;
    const char *file_name;
    const creel_value *secrets; /* a map whose keys name them, in words for a message */
    double lease_seconds;
    bool waits;     /* for more work when there is none */
    bool has_start; /* without start requests of its own, it waits for the crawl to begin */
} creel__fleet_options;

/* The crawl's store must be a crawl file that was started as a worker's. */
creel__frontier *creel__redis_frontier_new(const creel__fleet_options *options);

/* A map of the crawls in that Redis, by name; or NULL, with `*error` in the arena. It blocks, on an
 * event loop of its own. */
const creel_value *creel__fleet_status(creel__arena *arena, const creel__redis_address *address,
                                       const char **error);

#endif
