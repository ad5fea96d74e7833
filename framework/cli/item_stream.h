/* item_stream.h: items on standard output as they are committed: --stream, and export --follow. */
#ifndef CREEL_CLI_ITEM_STREAM_H
#define CREEL_CLI_ITEM_STREAM_H

#include "app/launch/launch.h"
#include "cli/command.h"

typedef struct creel__item_stream creel__item_stream;

/* For a launch that is open. NULL, having said why, if the stream's position cannot be kept. */
creel__item_stream *creel__item_stream_open(creel__launch *launch);
/* From now on each commit of the launch's crawl waits until its rows are written, and a failure to
 * write them interrupts the crawl. The stream must be closed before the loop is freed. */
void creel__item_stream_attach(creel__item_stream *self, struct event_base *base);
/* Writes what is left, frees the stream, and turns the run's exit status into the program's. */
int creel__item_stream_close(creel__item_stream *self, int status);

/* follow.c: `creel export --follow`. Returns the exit status. */
int creel__follow_items(creel__args *args);

/* item_stream.c: waits until standard output takes more, and writes some of `lines` to it. Returns
 * how many bytes, which is 0 if `wait_ms` passed first; or -1, with errno set. */
ssize_t creel__write_lines(creel__span lines, int wait_ms);
/* Waits that long, unless the reader of standard output leaves first; and says whether it has. */
bool creel__reader_has_left(int wait_ms);

#endif
