/* shares.c: each stage's limits and data for a host, and how they leave memory and come back.
 *
 * A record is read only by the process that wrote it, so it can hold addresses and readings of the
 * steady clock. */
#include "engine/hosts/private.h"

#include <stdlib.h>

typedef struct limits {
    const creel__host_user *user;
    double delay;
    int concurrency;
} limits;

typedef struct creel__host_share {
    struct creel__host_share *next;
    limits limits;
    max_align_t data[];
} share;

static share *share_of(creel__host *host, const creel__host_user *user)
{
    share **link = &host->shares;

    while (*link && (*link)->limits.user != user)
        link = &(*link)->next;
    if (!*link) {
        *link = creel__calloc(sizeof **link + user->data_size);
        (*link)->limits.user = user;
    }
    return *link;
}

void *creel__share_data(creel__host *host, const creel__host_user *user)
{
    return share_of(host, user)->data;
}

static void apply_limits(creel__host *host)
{
    host->pace.stage_delay = 0;
    host->concurrency = host->set_concurrency;
    for (const share *each = host->shares; each; each = each->next) {
        int concurrency = each->limits.concurrency;

        host->pace.stage_delay = fmax(host->pace.stage_delay, each->limits.delay);
        if (concurrency > 0 && (uint32_t)concurrency < host->concurrency)
            host->concurrency = (uint32_t)concurrency;
    }
}

void creel__share_limit(creel__host *host, const creel__host_user *user, double delay,
                        int concurrency)
{
    share_of(host, user)->limits = (limits){user, delay, concurrency};
    apply_limits(host);
}

void creel__shares_free(void *first)
{
    for (share *each = first, *next; each; each = next) {
        next = each->next;
        if (each->limits.user->clear_data)
            each->limits.user->clear_data(each->data);
        free(each);
    }
}

static bool may_leave(const share *each)
{
    return each->limits.user->data_may_leave || !each->limits.user->data_size;
}

static void write_share(creel__buffer *record, const share *each)
{
    const creel__host_user *user = each->limits.user;

    creel__buffer_add(record, &each->limits, sizeof each->limits);
    if (!user->save_data) {
        creel__buffer_add(record, each->data, user->data_size);
        return;
    }

    creel__arena arena = {0};
    creel_value *saved = creel__container_new(&arena, CREEL_LIST);

    user->save_data(each->data, saved);
    creel__value_pack(record, saved);
    creel__arena_clear(&arena);
}

static void read_bytes(creel__span *record, void *to, size_t len)
{
    memcpy(to, record->data, len);
    *record = (creel__span){record->data + len, record->len - len};
}

static void read_share(creel__host *host, creel__span *record)
{
    limits saved;

    read_bytes(record, &saved, sizeof saved);

    share *own = share_of(host, saved.user);
    creel__arena arena = {0};

    own->limits = saved;
    if (saved.user->save_data)
        saved.user->load_data(own->data, creel__value_unpack(&arena, record));
    else
        read_bytes(record, own->data, saved.user->data_size);
    creel__arena_clear(&arena);
}

/* Data that may not leave stays where it is, under the host's name. */
static void pin(creel__host *host)
{
    for (share **link = &host->shares, *each; (each = *link);) {
        if (may_leave(each)) {
            link = &each->next;
            continue;
        }

        creel__table_entry *slot =
            creel__table_put(&host->hosts->pinned, host->name, strlen(host->name));

        *link = each->next;
        each->next = slot->value;
        slot->value = each;
    }
}

bool creel__shares_save(creel__host *host)
{
    creel__buffer record = {0};

    creel__buffer_add(&record, &host->pace, sizeof host->pace);
    for (const share *each = host->shares; each; each = each->next) {
        if (may_leave(each))
            write_share(&record, each);
    }

    bool saved = creel__scratch_put(&host->hosts->scratch, host->name,
                                    (creel__span){record.data, record.len});

    creel__buffer_free(&record);
    if (saved)
        pin(host);
    return saved;
}

void creel__shares_load(creel__host *host)
{
    creel__hosts *hosts = host->hosts;
    creel__buffer record = {0};

    host->shares = creel__table_remove(&hosts->pinned, host->name, strlen(host->name));
    if (creel__scratch_get(&hosts->scratch, host->name, &record)) {
        creel__span rest = {record.data, record.len};

        read_bytes(&rest, &host->pace, sizeof host->pace);
        while (rest.len)
            read_share(host, &rest);
    }
    creel__buffer_free(&record);
    apply_limits(host);
}
