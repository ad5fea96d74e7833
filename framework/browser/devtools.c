#include "browser/devtools.h"

#include "async/timer.h"
#include "base/scope.h"

#include <errno.h>
#include <inttypes.h>
#include <openssl/evp.h>
#include <stdlib.h>
#include <sys/socket.h>

enum {
    READ_BYTES = 256 * 1024,
    CHECK_SECONDS = 5,
    LONGEST_SILENCE_SECONDS = 30
};

typedef struct call {
    creel__devtools *link;
    int64_t id;
} call;

typedef struct reply {
    creel__scope *scope; /* holds it */
    const creel_value *result;
} reply;

const char *creel__quoted(const char *text)
{
    creel__span span = creel__span_of(text);
    creel__buffer json = {0};

    creel__json_write_text(&json, span.data, span.len);
    return creel__buffer_move(&json, creel__scope_arena());
}

creel__span creel__from_base64(const char *text)
{
    creel__span coded = creel__span_of(text);
    unsigned char *bytes = creel_alloc(coded.len / 4 * 3 + 4);
    int len = EVP_DecodeBlock(bytes, (const unsigned char *)coded.data, (int)coded.len);

    for (size_t end = coded.len; len > 0 && coded.data[--end] == '=';)
        len--;
    return (creel__span){(const char *)bytes, len > 0 ? (size_t)len : 0};
}

static void free_reply(void *data)
{
    creel__scope_unref(((reply *)data)->scope);
}

const creel_value *creel__devtools_result(const creel_result *result)
{
    const reply *got = creel_result_ok(result) ? creel_result_data(result) : NULL;

    return got ? got->result : NULL;
}

static void answer_call(creel__devtools *link, int64_t id, const creel_value *message)
{
    creel_deferred *deferred = creel__table_remove(&link->calls, &id, sizeof id);

    if (!deferred)
        return;
    if (creel_value_get(message, "error")) {
        creel_reject(deferred, CREEL_FAILED, "%s", creel__text_at(message, "/error/message"));
    } else {
        reply *got = creel_alloc(sizeof *got);

        *got =
            (reply){creel__scope_ref(creel__scope_current()), creel_value_get(message, "result")};
        creel_resolve(deferred, got, free_reply);
    }
    creel_deferred_unref(deferred);
}

static void dispatch(creel__devtools *link, creel__span json)
{
    const char *error = NULL;
    const creel_value *message = creel__json_parse(creel__scope_arena(), json, NULL, &error);
    const char *name = creel_value_text(creel_value_get(message, "method"));

    if (name)
        link->on_event(link->data, creel_value_text(creel_value_get(message, "sessionId")), name,
                       creel_value_get(message, "params"));
    else
        answer_call(link, creel_value_int(creel_value_get(message, "id"), 0), message);
}

/* Without `json`, it reports the loss of the browser. */
static void deliver(creel__devtools *link, creel__span json, const char *how_lost)
{
    creel__scope *scope = creel__scope_new(NULL), *previous = creel__scope_enter(scope);

    if (json.data)
        dispatch(link, json);
    else
        link->on_lost(link->data, how_lost);
    creel__scope_enter(previous);
    creel__scope_unref(scope);
}

/* A handler may close the link, which empties the buffer. */
static void take_messages(creel__devtools *link, size_t searched)
{
    creel__buffer *in = &link->in;

    for (const char *end;
         searched < in->len && (end = memchr(in->data + searched, '\0', in->len - searched));) {
        const char *start = in->data + link->taken;

        searched = link->taken = (size_t)(end + 1 - in->data);
        deliver(link, (creel__span){start, (size_t)(end - start)}, NULL);
    }
    if (link->taken) {
        in->len -= link->taken;
        memmove(in->data, in->data + link->taken, in->len);
        link->taken = 0;
    }
}

static void on_readable(evutil_socket_t fd, short what, void *data)
{
    creel__devtools *link = data;
    ssize_t got = recv(fd, creel__buffer_reserve(&link->in, READ_BYTES), READ_BYTES, MSG_DONTWAIT);

    if (got > 0) {
        link->silent_since = 0;
        link->in.len += (size_t)got;
        take_messages(link, link->in.len - (size_t)got);
    } else if (got == 0 || (errno != EAGAIN && errno != EINTR)) {
        deliver(link, (creel__span){0}, "ended");
    } else if (link->silent_since && creel__now() - link->silent_since > LONGEST_SILENCE_SECONDS) {
        deliver(link, (creel__span){0}, "stopped answering");
    }
}

/* A write that fails is left for the reading side to notice. */
static void on_writable(evutil_socket_t fd, short what, void *data)
{
    creel__devtools *link = data;
    ssize_t sent = send(fd, link->out.data + link->sent, link->out.len - link->sent,
                        MSG_DONTWAIT | MSG_NOSIGNAL);

    if (sent >= 0)
        link->sent += (size_t)sent;
    if (link->sent == link->out.len || (sent < 0 && errno != EAGAIN && errno != EINTR))
        link->sent = link->out.len = 0;
    else
        event_add(link->writable, NULL);
}

void creel__devtools_open(creel__devtools *link, struct event_base *base, int socket)
{
    link->socket = socket;
    link->silent_since = 0;
    link->readable = event_new(base, socket, EV_READ | EV_PERSIST, on_readable, link);
    link->writable = event_new(base, socket, EV_WRITE, on_writable, link);
    if (!link->readable || !link->writable)
        abort(); /* out of memory */
    event_add(link->readable, &(struct timeval){.tv_sec = CHECK_SECONDS});
}

void creel__devtools_close(creel__devtools *link, const char *reason)
{
    creel__table calls = link->calls;

    if (!link->readable)
        return;
    event_free(link->readable);
    event_free(link->writable);
    link->readable = link->writable = NULL;
    creel__buffer_free(&link->in);
    creel__buffer_free(&link->out);
    link->taken = link->sent = 0;
    link->calls = (creel__table){0};
    for (const creel__table_entry *at = NULL; (at = creel__table_next(&calls, at));) {
        creel_reject(at->value, CREEL_CRASHED, "%s", reason);
        creel_deferred_unref(at->value);
    }
    creel__table_clear(&calls, NULL);
}

/* Commands of one turn of the loop go out in one write. */
void creel__devtools_send(creel__devtools *link, const char *session, const char *method,
                          const char *params)
{
    if (!link->readable)
        return;
    if (!link->out.len)
        event_active(link->writable, EV_WRITE, 0);
    creel__buffer_printf(&link->out, "{\"id\":%" PRId64 ",\"method\":\"%s\",", ++link->last_id,
                         method);
    if (session)
        creel__buffer_printf(&link->out, "\"sessionId\":\"%s\",", session);
    else if (!link->silent_since)
        link->silent_since = creel__now();
    creel__buffer_add_text(&link->out, "\"params\":");
    creel__buffer_add_text(&link->out, params);
    creel__buffer_add(&link->out, "}", sizeof "}");
}

/* One that the closing has already taken out is left for it to fire. */
static void forget_call(creel_deferred *deferred, void *data)
{
    const call *self = data;

    if (creel__table_remove(&self->link->calls, &self->id, sizeof self->id))
        creel_deferred_unref(deferred);
}

creel_deferred *creel__devtools_call(creel__devtools *link, const char *session, const char *method,
                                     const char *params)
{
    if (!link->readable)
        return creel_fail_with(CREEL_CRASHED, "the browser has ended");
    creel__devtools_send(link, session, method, params);

    call *self = creel__malloc(sizeof *self);
    creel_deferred *deferred = creel_deferred_new(forget_call, self, free);

    *self = (call){link, link->last_id};
    creel__table_put(&link->calls, &self->id, sizeof self->id)->value = deferred;
    return creel_deferred_ref(deferred);
}
