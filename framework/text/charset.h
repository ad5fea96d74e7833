/* charset.h: from a page's bytes to UTF-8, by what the page declares. Nothing is guessed. */
#ifndef CREEL_TEXT_CHARSET_H
#define CREEL_TEXT_CHARSET_H

#include "base/buffer.h"

/* The WHATWG name for a label, such as "GBK" for "gb2312", or NULL. The string is static. */
const char *creel__charset_for_label(creel__span label);
/* The charset that a byte order mark gives, or NULL. */
const char *creel__charset_of_bom(creel__span bytes);
/* The charset that a Content-Type value names, or NULL. */
const char *creel__charset_of_content_type(creel__span content_type);
/* The charset after the first `name=`, quoted or not, or NULL. `name` is in lower case. */
const char *creel__charset_of_parameter(creel__span text, const char *name);
/* Whether ASCII is written as itself. Then no other character holds a byte such as '<' or '"'. */
bool creel__charset_keeps_ascii(const char *charset);
/* UTF-8 without a byte order mark, with U+FFFD for bad bytes; `*damaged` says if there were any.
 * Valid UTF-8 is lent, not copied; a copy has a NUL after it. */
creel__span creel__charset_decode(creel__arena *arena, creel__span bytes, const char *charset,
                                  bool *damaged);
/* Appends UTF-8 `text` in `charset`, with "&#N;" for what that lacks, as browsers send forms. */
void creel__charset_encode(creel__buffer *out, creel__span text, const char *charset);
/* The same for a link's query, where each "&#N;" is percent-encoded to keep it in one piece. */
void creel__charset_encode_query(creel__buffer *out, creel__span text, const char *charset);

bool creel__is_ascii(creel__span text);
bool creel__is_utf8(creel__span text);

#endif
