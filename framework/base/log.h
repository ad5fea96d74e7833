/* log.h: the process's log. Lines reach the sink without control codes or secrets. */
#ifndef CREEL_BASE_LOG_H
#define CREEL_BASE_LOG_H

#include "base/buffer.h"

/* Called under the log's lock, on any thread. */
typedef void creel__log_sink(creel_level level, const char *line, void *data);

/* NULL restores the default, which writes to standard error. */
void creel__log_set_sink(creel__log_sink *sink, void *data);
void creel__log_set_level(creel_level lowest);
bool creel__log_enabled(creel_level level);
const char *creel__level_name(creel_level level);
/* From now on `secret` is shown as "***". creel__secrets_learn gives it each spelling. With
 * `in_url`, a short one counts only as a URL's password, between ":" and "@". */
void creel__log_hide(const char *secret, bool in_url);
/* Whether a terminal would act on this character rather than show it. */
bool creel__is_control(int32_t c);
/* Appends text that is safe on a terminal: control codes and bad UTF-8 become visible escapes. */
void creel__add_printable(creel__buffer *out, const char *text, size_t len);

#endif
