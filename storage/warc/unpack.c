/* unpack.c: libdeflate is several times as fast as zlib, but needs a whole member in memory. So
 * zlib gets the members that are very large or damaged, a piece at a time. */
#include "storage/warc/unpack.h"

#include <errno.h>
#include <libdeflate.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    PIECE_BYTES = 256 * 1024,
    MOST_PACKED_BYTES = 2 * 1024 * 1024,
    MOST_UNPACKED_BYTES = 8 * 1024 * 1024,
    BEST_RATIO = 1032, /* that deflate can reach */
    GZIP_ONLY = 16 + MAX_WBITS
};

static size_t at_most(int64_t count, size_t most)
{
    return count <= 0 ? 0 : (uint64_t)count < most ? (size_t)count : most;
}

static size_t read_at(creel__unpacker *self, creel__buffer *to, int64_t offset, size_t most)
{
    size_t wanted = at_most(self->range.end - offset, most);
    ssize_t got =
        pread(self->range.fd, creel__buffer_reserve(to, wanted), wanted, self->shift + offset);

    if (got < 0) {
        self->fault = strerror(errno);
        return 0;
    }
    to->len += (size_t)got;
    return (size_t)got;
}

/* The file's bytes from `offset`: at least `least`, unless the range ends sooner. */
static creel__span window_at(creel__unpacker *self, int64_t offset, size_t least)
{
    int64_t held_end = self->window_offset + (int64_t)self->window.len;

    if (offset < self->window_offset || offset >= held_end ||
        held_end - offset < (int64_t)at_most(self->range.end - offset, least)) {
        self->window.len = 0;
        self->window_offset = offset;
        read_at(self, &self->window, offset, least + (size_t)3 * PIECE_BYTES);
    }

    size_t skipped = (size_t)(offset - self->window_offset);

    return (creel__span){self->window.data + skipped, self->window.len - skipped};
}

static bool unpack_whole(creel__unpacker *self, creel__span packed, size_t room)
{
    char *out =
        creel__buffer_reserve(&self->unpacked, at_most((int64_t)packed.len * BEST_RATIO, room));
    size_t used, made;

    if (!self->whole && !(self->whole = libdeflate_alloc_decompressor()))
        abort();
    if (libdeflate_gzip_decompress_ex(self->whole, packed.data, packed.len, out,
                                      self->unpacked.capacity - 1, &used,
                                      &made) != LIBDEFLATE_SUCCESS)
        return false;
    self->unpacked.len = made;
    self->next += (int64_t)used;
    self->ended = true;
    return true;
}

/* Right when the bytes are exactly one member, which ends with its size. */
static size_t guess_size(creel__span packed)
{
    int64_t size = 0;

    for (size_t i = 1; i <= 4 && i <= packed.len; i++)
        size = size << 8 | (unsigned char)packed.data[packed.len - i];
    return at_most(size, MOST_UNPACKED_BYTES);
}

void creel__unpacker_begin(creel__unpacker *self, int64_t offset)
{
    self->member = self->next = offset;
    self->consumed = 0;
    self->unpacked.len = self->unread = 0;
    self->fault = NULL;
    self->ended = false;
    creel__buffer_reserve(&self->unpacked, 1);
    if (!self->gzipped)
        return;

    creel__span packed = window_at(self, offset, PIECE_BYTES);

    if (unpack_whole(self, packed, guess_size(packed)) ||
        unpack_whole(self, window_at(self, offset, MOST_PACKED_BYTES), MOST_UNPACKED_BYTES))
        return;
    if ((self->has_stream ? inflateReset(&self->stream) : inflateInit2(&self->stream, GZIP_ONLY)) !=
        Z_OK)
        abort();
    self->has_stream = true;
}

static void inflate_piece(creel__unpacker *self)
{
    creel__span packed = window_at(self, self->next, 1);
    z_stream *stream = &self->stream;

    stream->next_in = (Bytef *)packed.data;
    stream->avail_in = (uInt)packed.len;
    stream->next_out = (Bytef *)creel__buffer_reserve(&self->unpacked, PIECE_BYTES);
    stream->avail_out = PIECE_BYTES;

    int status = inflate(stream, Z_NO_FLUSH);

    self->next += (int64_t)(packed.len - stream->avail_in);
    self->unpacked.len += PIECE_BYTES - stream->avail_out;
    self->ended = status != Z_OK;
    if (self->ended && status != Z_STREAM_END && !self->fault)
        self->fault = status == Z_BUF_ERROR ? "the file is cut off" : "the gzip data is damaged";
}

creel__span creel__unpacker_peek(creel__unpacker *self, size_t least)
{
    creel__buffer *unpacked = &self->unpacked;

    while (unpacked->len - self->unread < least && !self->ended) {
        unpacked->len -= self->unread;
        memmove(unpacked->data, unpacked->data + self->unread, unpacked->len);
        self->unread = 0;
        if (self->gzipped) {
            inflate_piece(self);
        } else {
            size_t got = read_at(self, unpacked, self->next, PIECE_BYTES);

            self->next += (int64_t)got;
            self->ended = got == 0;
        }
    }
    return (creel__span){unpacked->data + self->unread, unpacked->len - self->unread};
}

bool creel__unpacker_take(creel__unpacker *self, int64_t count, creel__buffer *copy)
{
    if (!self->gzipped && count > self->range.end - self->member - self->consumed)
        return false;
    while (count > 0) {
        if (!self->gzipped && !copy && self->unread == self->unpacked.len) {
            self->next += count;
            self->consumed += count;
            break;
        }

        creel__span ready = creel__unpacker_peek(self, 1);
        size_t len = at_most(count, ready.len);

        if (!len)
            return false;
        if (copy)
            creel__buffer_add(copy, ready.data, len);
        self->unread += len;
        self->consumed += (int64_t)len;
        count -= (int64_t)len;
    }
    return true;
}

int64_t creel__unpacker_find(creel__unpacker *self, int64_t offset, const char *bytes)
{
    size_t len = strlen(bytes);

    for (creel__span held; (held = window_at(self, offset, len)).len >= len;) {
        const char *found = memmem(held.data, held.len, bytes, len);

        if (found)
            return offset + (found - held.data);
        offset += (int64_t)(held.len - len + 1);
    }
    return self->range.end;
}

void creel__unpacker_free(creel__unpacker *self)
{
    creel__buffer_free(&self->window);
    creel__buffer_free(&self->unpacked);
    libdeflate_free_decompressor(self->whole);
    if (self->has_stream)
        inflateEnd(&self->stream);
}
