#include "storage/warc/records.h"

#include <stdlib.h>
#include <strings.h>

enum {
    MOST_HEAD_BYTES = 256 * 1024,
    MOST_REQUEST_BYTES = 4 * 1024 * 1024, /* a request is known by all of its body */
    MOST_LENGTH_DIGITS = 18
};

static const char record_mark[] = "WARC/";

static bool is_at_record(creel__unpacker *input)
{
    creel__span next = creel__unpacker_peek(input, strlen(record_mark));

    return next.len >= strlen(record_mark) &&
           memcmp(next.data, record_mark, strlen(record_mark)) == 0;
}

/* Returns how many there were. */
static size_t pass_line_ends(creel__unpacker *input)
{
    size_t count = 0;

    for (creel__span next; (next = creel__unpacker_peek(input, 1)).len &&
                           (*next.data == '\r' || *next.data == '\n');) {
        count += *next.data == '\n';
        creel__unpacker_take(input, 1, NULL);
    }
    return count;
}

static const char *read_head(creel__records *self)
{
    creel__span bytes = {0};
    size_t len = 0;

    if (!is_at_record(&self->input))
        return "no record begins here";
    for (size_t wanted = 1; !len; wanted = bytes.len + 1) {
        bytes = creel__unpacker_peek(&self->input, wanted);
        if (bytes.len < wanted)
            return "the record is cut off";
        len = creel__message_head_len(bytes);
        if ((len ? len : bytes.len) > MOST_HEAD_BYTES)
            return "the record's header is too long";
    }
    self->head = creel__message_parse(&self->arena, (creel__span){bytes.data, len});
    creel__unpacker_take(&self->input, (int64_t)len, NULL);

    const char *length = creel__record_field(self, "Content-Length");
    size_t digits = length ? strspn(length, "0123456789") : 0;

    if (!digits || digits > MOST_LENGTH_DIGITS || length[digits])
        return "the record has no valid Content-Length";
    self->block_len = strtoll(length, NULL, 10);
    return NULL;
}

static const char *read_block(creel__records *self)
{
    creel__unpacker *input = &self->input;
    int64_t most = creel__record_is(self, "request") ? MOST_REQUEST_BYTES : self->most_kept;
    int64_t kept = self->block_len < most ? self->block_len : most;

    if (!creel__unpacker_take(input, kept, &self->block) ||
        !creel__unpacker_take(input, self->block_len - kept, NULL))
        return "the record is cut off";
    *creel__buffer_reserve(&self->block, 0) = '\0';

    /* Looking past the record also checks the sum at the end of its member. */
    size_t line_ends = pass_line_ends(input);

    if (!creel__unpacker_peek(input, 1).len)
        return input->fault;
    if (is_at_record(input) || (line_ends >= 2 && !input->gzipped))
        return NULL;
    return "the record does not end where its Content-Length says";
}

void creel__records_seek(creel__records *self, creel__record_place place)
{
    self->begun = true;
    creel__unpacker_begin(&self->input, place.offset);
    creel__unpacker_take(&self->input, place.within, NULL);
}

/* False at the end of the file. */
static bool go_to_next(creel__records *self)
{
    creel__unpacker *input = &self->input;

    if (!self->begun || self->lost) {
        int64_t offset = self->lost
                             ? creel__unpacker_find(input, self->place.offset + 1,
                                                    input->gzipped ? CREEL__GZIP_MAGIC : "WARC/1.")
                             : input->range.start;

        if (offset >= input->range.end || (self->search_limit && offset > self->search_limit))
            return false;
        creel__records_seek(self, (creel__record_place){.offset = offset});
    }
    for (;;) {
        pass_line_ends(input);
        if (creel__unpacker_peek(input, 1).len || input->fault)
            return true;
        if (!input->gzipped || input->next >= input->range.end)
            return false;
        creel__unpacker_begin(input, input->next);
    }
}

creel__record_verdict creel__records_next(creel__records *self)
{
    creel__unpacker *input = &self->input;

    while (go_to_next(self)) {
        bool was_lost = self->lost;

        self->place = input->gzipped
                          ? (creel__record_place){input->member, input->consumed, 0}
                          : (creel__record_place){.offset = input->member + input->consumed};
        creel__arena_clear(&self->arena);
        self->head = (creel__message){0};
        self->block.len = 0;
        if (!(self->fault = read_head(self)))
            self->fault = read_block(self);
        self->lost = self->fault != NULL;
        if (self->lost && input->fault)
            self->fault = input->fault;
        if (self->lost && was_lost)
            continue;
        if (self->lost)
            return CREEL__RECORD_DAMAGED;
        if (!input->gzipped)
            self->place.length = input->member + input->consumed - self->place.offset;
        else if (!creel__unpacker_peek(input, 1).len)
            self->place.length = input->next - input->member;
        return CREEL__RECORD_READ;
    }
    return CREEL__NO_MORE_RECORDS;
}

const char *creel__record_field(creel__records *self, const char *name)
{
    const char *value = creel__headers_get(&self->head.headers, name);
    size_t len = value ? strlen(value) : 0;

    return len >= 2 && value[0] == '<' && value[len - 1] == '>'
               ? creel__arena_copy(&self->arena, value + 1, len - 2)
               : value;
}

bool creel__record_is(const creel__records *self, const char *type)
{
    const char *own = creel__headers_get(&self->head.headers, "WARC-Type");

    return own && strcasecmp(own, type) == 0;
}

void creel__records_free(creel__records *self)
{
    creel__unpacker_free(&self->input);
    creel__arena_clear(&self->arena);
    creel__buffer_free(&self->block);
}
