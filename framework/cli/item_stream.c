/* item_stream.c: --stream. Rows are read back from the file after each commit, so no line shows
 * what a kill could undo, or a secret that the file masks. That happens on the writer thread: while
 * it waits for the reader, its queue fills, and the engine starts no more pages.
 *
 * The position of the last line that the reader has taken is kept beside the crawl file. It is
 * written after the line, so a kill can repeat a line but never lose one. */
#include "cli/item_stream.h"

#include "storage/export/follower.h"

#include <errno.h>
#include <event2/event.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    LOOK_FOR_STOP_MS = 100,
    LAST_WAIT_MS = 200
};

struct creel__item_stream {
    creel__launch *launch;
    creel__arena arena;
    creel__follower *follower;
    const char *position_path;
    int position_fd;
    creel__buffer lines;     /* that the reader is not known to have taken */
    size_t written;          /* of those */
    atomic_bool reader_left; /* the loop reads it when the bell rings */
    const char *error;

    creel__result_ops ops; /* the store's own, with `commit` and `opened` replaced */
    const creel__result_ops *store_ops;
    bool crawl_opened; /* until then, --fresh has left the old crawl in the file */
    int bell;
    struct event *bell_event;
};

static mode_t output_type(void)
{
    struct stat facts;

    return fstat(STDOUT_FILENO, &facts) == 0 ? facts.st_mode & S_IFMT : 0;
}

bool creel__reader_has_left(int wait_ms)
{
    return poll(&(struct pollfd){.fd = STDOUT_FILENO}, 1, wait_ms) > 0;
}

ssize_t creel__write_lines(creel__span lines, int wait_ms)
{
    /* A pipe that is ready takes this much at once, so even a kill cuts only a longer line. */
    if (lines.len > PIPE_BUF && output_type() != S_IFREG) {
        const char *end = memrchr(lines.data, '\n', PIPE_BUF);

        lines.len = end ? (size_t)(end + 1 - lines.data) : PIPE_BUF;
    }
    if (poll(&(struct pollfd){.fd = STDOUT_FILENO, .events = POLLOUT}, 1, wait_ms) <= 0)
        return 0;

    ssize_t written = write(STDOUT_FILENO, lines.data, lines.len);

    return written < 0 && (errno == EAGAIN || errno == EINTR) ? 0 : written;
}

static size_t bytes_in_pipe(void)
{
    int count = 0;

    return output_type() == S_IFIFO && ioctl(STDOUT_FILENO, FIONREAD, &count) == 0 ? (size_t)count
                                                                                   : 0;
}

static void fail_to_write(creel__item_stream *self, const char *where)
{
    if (!self->error)
        self->error =
            creel__arena_printf(&self->arena, "cannot write to %s: %s", where, strerror(errno));
}

/* Saves the position of the last line before the `unread` bytes, and forgets the lines up to it. */
static void note_taken(creel__item_stream *self, size_t unread)
{
    creel__buffer *lines = &self->lines;
    const char *end =
        self->written > unread ? memrchr(lines->data, '\n', self->written - unread) : NULL;

    if (!end)
        return;

    size_t taken = (size_t)(end + 1 - lines->data);
    creel__span position = creel__last_position((creel__span){lines->data, taken});
    char *line = creel__asprintf("%.*s\n", (int)position.len, position.data);

    /* In one write, which a kill cannot divide. Only the file's first line counts. */
    if (pwrite(self->position_fd, line, strlen(line), 0) != (ssize_t)strlen(line))
        fail_to_write(self, self->position_path);
    free(line);
    memmove(lines->data, end + 1, lines->len - taken);
    lines->len -= taken;
    self->written -= taken;
}

static bool has_ended(const creel__item_stream *self)
{
    return self->error || self->reader_left;
}

/* Returns whether all that was read from the file has been written. */
static bool write_pending(creel__item_stream *self, const atomic_bool *stopping)
{
    while (self->written < self->lines.len && !has_ended(self)) {
        const char *next = self->lines.data + self->written;
        bool may_give_up = *stopping && (!self->written || next[-1] == '\n');
        ssize_t count = creel__write_lines((creel__span){next, self->lines.len - self->written},
                                           may_give_up ? 0 : LOOK_FOR_STOP_MS);

        if (count > 0)
            self->written += (size_t)count;
        else if (count < 0 && errno == EPIPE)
            self->reader_left = true;
        else if (count < 0)
            fail_to_write(self, "standard output");
        else if (may_give_up)
            break;
    }
    note_taken(self, bytes_in_pipe());
    return self->written == self->lines.len;
}

static void catch_up(creel__item_stream *self, const atomic_bool *stopping)
{
    while (write_pending(self, stopping) && !has_ended(self)) {
        self->error = creel__follower_read(self->follower, &self->lines);
        if (self->written == self->lines.len)
            break;
    }
    creel__follower_rest(self->follower);
}

static creel__item_stream *stream_of(const creel__store *store)
{
    return CREEL__CONTAINER(store->results, creel__item_stream, ops);
}

static bool commit_and_write(creel__store *store)
{
    creel__item_stream *self = stream_of(store);

    if (!self->store_ops->commit(store))
        return false;
    if (self->crawl_opened && !has_ended(self)) {
        catch_up(self, &store->stop_waiting);
        if (creel__reader_has_left(0))
            self->reader_left = true;
        if (has_ended(self))
            eventfd_write(self->bell, 1);
    }
    return true;
}

static bool note_opened(creel__store *store)
{
    creel__item_stream *self = stream_of(store);

    self->crawl_opened = !self->store_ops->opened || self->store_ops->opened(store);
    return self->crawl_opened;
}

static void on_bell(evutil_socket_t fd, short what, void *data)
{
    const creel__item_stream *self = data;

    if (self->reader_left)
        creel_log(CREEL_INFO, "Stopping, because standard output was closed");
    creel__crawl_interrupt(self->launch->crawl);
}

void creel__item_stream_attach(creel__item_stream *self, struct event_base *base)
{
    creel__store *store = creel__crawl_setup(self->launch->crawl)->store;

    self->store_ops = store->results;
    self->ops = *store->results;
    self->ops.commit = commit_and_write;
    self->ops.opened = note_opened;
    store->results = &self->ops;
    self->bell = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    self->bell_event = event_new(base, self->bell, EV_READ, on_bell, self);
    event_add(self->bell_event, NULL);
}

creel__item_stream *creel__item_stream_open(creel__launch *launch)
{
    const char *path = creel__arena_printf(&launch->arena, "%s-stream", launch->db);
    int fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0666);
    creel__buffer saved = {0};

    if (fd < 0 || !creel__buffer_read_file(&saved, path)) {
        creel__failure("cannot keep the stream's position in %s: %s", path, strerror(errno));
        creel__buffer_free(&saved);
        if (fd >= 0)
            close(fd);
        return NULL;
    }

    creel__item_stream *self = creel__calloc(sizeof *self);
    char *after = creel__buffer_move(&saved, &self->arena);

    after[strcspn(after, "\n")] = '\0';
    self->launch = launch;
    self->position_path = path;
    self->position_fd = fd;
    self->follower =
        creel__follower_new((creel__follow_options){.db_path = launch->db,
                                                    .after = after,
                                                    .latest_only = true,
                                                    .for_terminal = isatty(STDOUT_FILENO)});
    return self;
}

/* A reader that is still there will get to what is in the pipe, unless the same Ctrl-C ends it. */
static void note_last_lines(creel__item_stream *self, bool interrupted)
{
    for (int waited = 0; waited < LAST_WAIT_MS && bytes_in_pipe() && !self->reader_left; waited++)
        self->reader_left = creel__reader_has_left(1);
    note_taken(self, interrupted || self->reader_left ? bytes_in_pipe() : 0);
}

int creel__item_stream_close(creel__item_stream *self, int status)
{
    creel__ending ending = self->launch->outcome.ending;
    /* A signal can also come when the crawl has finished, and waits for the reader. */
    bool interrupted = ending == CREEL__INTERRUPTED || status > 128;
    atomic_bool stopping = false;

    if (self->launch->summary && !interrupted)
        catch_up(self, &stopping);
    note_last_lines(self, interrupted);
    if (self->error)
        status = creel__failure("%s", self->error);
    else if (self->reader_left && status == CREEL__EXIT_OK && (interrupted || self->lines.len))
        status = 128 + SIGPIPE;
    if (self->bell_event) {
        event_free(self->bell_event);
        close(self->bell);
    }
    close(self->position_fd);
    creel__follower_free(self->follower);
    creel__buffer_free(&self->lines);
    creel__arena_clear(&self->arena);
    free(self);
    return status;
}
