/* body.c: where a body's bytes go, within the allowance.
 *
 * Without room, an HTTP/1 transfer pauses and the server has to wait. libcurl would go on buffering
 * a paused HTTP/2 stream, so that spills into a temporary file, and is read back when there is
 * room.
 */
#include "base/clock.h"
#include "net/handle.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    MOST_RESERVED_BYTES = 4 * 1024 * 1024, /* on the word of Content-Length alone */
    SMALL_BODIES_PER_BUDGET = 128
};

static creel__allowance *allowance_of(const creel__handle *handle)
{
    return &handle->client->shared->allowance;
}

/* What a large body that has not begun will need. It waits until there is room for all of that, or
 * the budget would fill with the beginnings of bodies, which could then only end one at a time. */
static size_t room_to_begin(const creel__handle *handle)
{
    size_t expected = handle->run.expected_bytes, limit = allowance_of(handle)->limit;

    if (handle->transfer->answer.body.len || expected <= limit / SMALL_BODIES_PER_BUDGET)
        return 0;
    return expected < limit / 4 ? expected : limit / 4;
}

bool creel__body_claim_room(const creel__handle *handle)
{
    creel__allowance *allowance = allowance_of(handle);
    const creel__transfer *transfer = handle->transfer, *overdrawn = NULL;
    size_t room = room_to_begin(handle), buffered = allowance->buffered;
    size_t used = buffered + allowance->held + (room ? room + allowance->promised : 0);

    if (used <= allowance->limit || transfer->options.never_paused)
        return true;
    /* A body that began on top of others would take the room that they were promised. */
    if (!allowance->one_must_finish || (buffered && !transfer->answer.body.len))
        return false;
    return atomic_compare_exchange_strong(&allowance->overdrawn, &overdrawn, transfer) ||
           overdrawn == transfer;
}

static void redeem(creel__handle *handle, size_t bytes)
{
    size_t redeemed = bytes < handle->run.promised_bytes ? bytes : handle->run.promised_bytes;

    if (redeemed) {
        handle->run.promised_bytes -= redeemed;
        allowance_of(handle)->promised -= redeemed;
    }
}

static void keep_bytes(creel__handle *handle, const char *bytes, size_t len)
{
    struct creel__handle_run *run = &handle->run;
    creel__buffer *body = &handle->transfer->answer.body;

    if (!body->len) {
        size_t expected = run->expected_bytes;

        run->promised_bytes = room_to_begin(handle);
        allowance_of(handle)->promised += run->promised_bytes;
        creel__buffer_reserve(body,
                              expected < MOST_RESERVED_BYTES ? expected : MOST_RESERVED_BYTES);
    }
    allowance_of(handle)->buffered += len;
    redeem(handle, len);
    creel__buffer_add(body, bytes, len);
}

/* Not /tmp, which is often memory. */
static const char *spill_folder(void)
{
    const char *folder = getenv("TMPDIR");

    return folder && *folder ? folder : "/var/tmp";
}

static void refuse_file(const creel__handle *handle)
{
    creel__transfer *transfer = handle->transfer;

    if (transfer->code)
        return;
    transfer->fault = CREEL__LOCAL_FAULT;
    if (handle->run.spilling)
        creel__transfer_refuse(transfer, CREEL_FAILED, "cannot keep a body in %s: %s",
                               spill_folder(), strerror(errno));
    else
        creel__transfer_refuse(transfer, CREEL_FAILED, "cannot write %s: %s",
                               transfer->options.save_to, strerror(errno));
}

static void write_bytes(const creel__handle *handle, const char *bytes, size_t len)
{
    if (len && fwrite(bytes, 1, len, handle->run.file) != len)
        refuse_file(handle);
}

void creel__body_save(creel__handle *handle)
{
    handle->run.file = fopen(handle->transfer->options.save_to, "wbe");
    if (handle->run.file)
        handle->client->shared->descriptors.open++;
    else
        refuse_file(handle);
}

static int open_nameless_file(void)
{
    char *path = creel__asprintf("%s/creel-body-XXXXXX", spill_folder());
    int fd = mkostemp(path, O_CLOEXEC);

    if (fd >= 0)
        unlink(path);
    free(path);
    return fd;
}

static bool begin_spill(creel__handle *handle)
{
    creel__descriptors *descriptors = &handle->client->shared->descriptors;
    creel__buffer *body = &handle->transfer->answer.body;
    const creel__transfer *transfer = handle->transfer;
    int fd = descriptors->open < descriptors->limit ? open_nameless_file() : -1;

    if (fd < 0)
        return false;
    if (!(handle->run.file = fdopen(fd, "w+b")))
        abort();
    descriptors->open++;
    handle->run.spilling = true;
    write_bytes(handle, body->data, body->len);
    allowance_of(handle)->buffered -= body->len;
    redeem(handle, SIZE_MAX);
    creel__buffer_free(body);
    atomic_compare_exchange_strong(&allowance_of(handle)->overdrawn, &transfer, NULL);
    return true;
}

static void read_spill(creel__handle *handle)
{
    creel__answer *answer = &handle->transfer->answer;
    size_t len = answer->wire_bytes;

    allowance_of(handle)->buffered += len;
    if (fseek(handle->run.file, 0, SEEK_SET) != 0 ||
        fread(creel__buffer_reserve(&answer->body, len), 1, len, handle->run.file) != len) {
        refuse_file(handle);
        allowance_of(handle)->buffered -= len;
    } else {
        answer->body.len = len;
    }
}

void creel__body_pause(creel__handle *handle)
{
    if (handle->run.complete)
        handle->run.expected_bytes = handle->transfer->answer.wire_bytes;
    if (handle->run.paused_at)
        return;
    handle->run.paused_at = creel__now();
    handle->client->paused++;
    allowance_of(handle)->paused++;
}

static void end_pause(creel__handle *handle)
{
    if (!handle->run.paused_at)
        return;
    handle->run.paused_at = 0;
    handle->client->paused--;
    allowance_of(handle)->paused--;
}

void creel__body_resume(creel__handle *handle)
{
    end_pause(handle);
    if (handle->run.complete)
        read_spill(handle);
}

bool creel__body_add(creel__handle *handle, const char *bytes, size_t len)
{
    const struct creel__handle_run *run = &handle->run;

    if (!run->file && !creel__body_claim_room(handle) &&
        !(run->multiplexed && begin_spill(handle))) {
        /* Another thread may have made room, and found nobody paused, since we looked. */
        creel__body_pause(handle);
        if (!creel__body_claim_room(handle))
            return false;
    }
    end_pause(handle);
    if (run->file)
        write_bytes(handle, bytes, len);
    else
        keep_bytes(handle, bytes, len);
    return true;
}

void creel__body_end(creel__handle *handle)
{
    end_pause(handle);
    redeem(handle, SIZE_MAX);
    if (!handle->run.file)
        return;
    if (fclose(handle->run.file) != 0)
        refuse_file(handle);
    handle->client->shared->descriptors.open--;
}
