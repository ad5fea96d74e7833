/* message.h: a first line, headers and a body, which is the form of both a record and its block. */
#ifndef CREEL_STORAGE_WARC_MESSAGE_H
#define CREEL_STORAGE_WARC_MESSAGE_H

#include "http/headers.h"

typedef struct creel__message {
    const char *first_line;
    creel__headers headers;
    size_t head_len; /* with the empty line */
} creel__message;

/* The length of the head with its empty line, or 0 if the bytes hold no such line. */
size_t creel__message_head_len(creel__span bytes);
/* Without an empty line, all of the bytes are the head. */
creel__message creel__message_parse(creel__arena *arena, creel__span bytes);
/* Passes over interim answers, such as "100 Continue". The status is 0 if it is not HTTP. */
creel__message creel__message_parse_response(creel__arena *arena, creel__span bytes, int *status);
/* Whether the header is there and has `word` in it, in any case. */
bool creel__message_says(const creel__message *message, const char *header, const char *word);
/* Leaves only the payload in a buffer that holds the whole message, without chunk framing. */
void creel__message_keep_payload(const creel__message *message, creel__buffer *bytes);

#endif
