#include "cli/commands/fleet_status.h"

#ifdef CREEL_WITH_REDIS

#include "base/log.h"
#include "storage/redis/fleet.h"

#include <stdlib.h>

static const char *field(creel__arena *arena, const creel_value *map, const char *key)
{
    const creel_value *value = creel_value_get(map, key);
    creel__buffer text = {0};

    if (creel_value_type(value) == CREEL_TEXT)
        creel__add_printable(&text, value->bytes.data, value->bytes.len);
    else
        creel__json_write(&text, value);
    return creel__buffer_move(&text, arena);
}

static void write_crawl(creel__buffer *out, creel__arena *arena, const creel_value *crawl)
{
    const char *label = "Workers";

    creel__buffer_add_text(out, out->len ? "\nCrawl     " : "Crawl     ");
    creel__add_printable(out, crawl->key, strlen(crawl->key));
    creel__buffer_printf(out, ", spider %s\n", field(arena, crawl, "spider"));
    creel__buffer_printf(out, "Queue     %s queued, %s leased, %s to retry, %s in the inbox\n",
                         field(arena, crawl, "queued"), field(arena, crawl, "leased"),
                         field(arena, crawl, "delayed"), field(arena, crawl, "inbox"));
    creel__buffer_printf(out, "Requests  %s done, %s failed, %s skipped\n",
                         field(arena, crawl, "done"), field(arena, crawl, "failed"),
                         field(arena, crawl, "skipped"));
    CREEL_EACH(worker, creel_value_members(creel_value_get(crawl, "workers"))) {
        creel__buffer_printf(out, "%-10s%s: %s, %s leased, %s settled\n", label,
                             field(arena, worker, "name"), field(arena, worker, "state"),
                             field(arena, worker, "leased"), field(arena, worker, "settled"));
        label = "";
    }
}

int creel__print_fleet_status(creel__args *args, bool as_json)
{
    creel__redis_address address;
    creel__buffer out = {0};
    const creel__redis_tls_files files = {getenv("CREEL_CA_FILE"), getenv("CREEL_CLIENT_CERT"),
                                          getenv("CREEL_CLIENT_KEY"),
                                          getenv("CREEL_CLIENT_KEY_PASSWORD")};
    const char *error = creel__redis_address_parse(&args->arena, args->operands[0],
                                                   getenv("CREEL_REDIS_PASSWORD"), files, &address);

    if (error)
        return creel__usage_error(args, "that is not the URL of a Redis: %s", error);

    const creel_value *crawls = creel__fleet_status(&args->arena, &address, &error);
    if (!crawls)
        return creel__failure("%s", error);
    if (as_json) {
        creel__json_write(&out, crawls);
        creel__buffer_add_char(&out, '\n');
    } else {
        CREEL_EACH(crawl, creel_value_members(crawls))
            write_crawl(&out, &args->arena, crawl);
    }
    fputs(out.len ? creel__buffer_text(&out) : "No crawl is shared there.\n", stdout);
    creel__buffer_free(&out);
    return CREEL__EXIT_OK;
}

#else

int creel__print_fleet_status(creel__args *args, bool as_json)
{
    return creel__failure("a Redis URL needs a Creel that was built with hiredis, and this one was "
                          "not");
}

#endif
