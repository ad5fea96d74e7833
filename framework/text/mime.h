/* mime.h: what a response is, by the Fetch and MIME Sniffing standards. */
#ifndef CREEL_TEXT_MIME_H
#define CREEL_TEXT_MIME_H

#include "base/buffer.h"

/* A zeroed one has read no header. */
typedef struct creel__mime {
    creel__span essence; /* "type/subtype" as it was written; empty if there is none */
    const char *charset; /* or NULL */
} creel__mime;

typedef enum creel__markup {
    CREEL__NOT_MARKUP,
    CREEL__HTML_MARKUP,
    CREEL__XHTML_MARKUP,
    CREEL__XML_MARKUP
} creel__markup;

/* Reads one more Content-Type header, which may list several types. The last valid one counts. */
void creel__mime_add(creel__mime *mime, const char *header);
/* Whether the type, which is in lower case, leaves it to the body to say what it is. */
bool creel__mime_is_unknown(const char *type);
creel__markup creel__mime_markup(const char *type, creel__span body, bool may_sniff);

#endif
