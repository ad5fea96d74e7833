/* secrets.h: keeps secrets out of the log and out of whatever is stored.
 *
 * A run learns each secret once, before its crawl starts; after that any thread may mask with them.
 * What must be read back (the command, queued requests and keys) gets the mark "{secret:NAME}" in a
 * secret's place, and the value that the run was given when it is read. All else gets "***". */
#ifndef CREEL_HTTP_SECRETS_H
#define CREEL_HTTP_SECRETS_H

#include "http/request.h"

typedef enum creel__secret_kind {
    CREEL__SECRET_ARGUMENT = 1,
    CREEL__SECRET_SETTING = 2,
    CREEL__SECRET_UNMARKED = 4, /* no part of the crawl, so it is hidden only in messages */
    CREEL__SECRET_GUESSED = 8,  /* it only looks like one, so crawled text keeps it */
    CREEL__SECRET_FORMER = 16   /* never masked, but a crawl file may hold its mark */
} creel__secret_kind;

/* A secret as it is, or as a URL, a form, JSON or SQL spells it. */
typedef struct creel__spelling {
    creel__span text, mark;
    const char *name;
    creel__secret_kind kind;
    bool in_url;
} creel__spelling;

/* Longest first. With none, every function here changes nothing. */
typedef CREEL__ARRAY(creel__spelling) creel__secrets;

typedef enum creel__masking {
    CREEL__HIDE,               /* in what was crawled */
    CREEL__HIDE_IN_MESSAGE,    /* in an error or a reason */
    CREEL__MARK,               /* in a queued request or a key */
    CREEL__MARK_IN_HEADER,     /* of a queued request */
    CREEL__MARK_IN_COMMAND,    /* in a start URL, an argument or a setting */
    CREEL__MARK_IN_PATH,       /* or in a query */
    CREEL__MARK_IN_EARLY_PATH, /* in a path that a resume needs before it knows the settings */
    CREEL__RESTORE
} creel__masking;

/* Also hides it from the log. `name` goes into its marks, so it must be the same in every run; it
 * is not copied. Empty text is passed over. `in_url` says that it is only ever used as the
 * password in a URL, as a proxy's is. */
void creel__secrets_learn(creel__secrets *secrets, creel__arena *arena, creel__secret_kind kind,
                          const char *name, creel__span text, bool in_url);
/* Whether `text`, which may be NULL, holds a mark. */
bool creel__has_mark(const char *text);
/* False if masking would leave these bytes as they are. */
bool creel__mask_may_change(const creel__secrets *secrets, creel__masking masking,
                            creel__span text);
/* These give what they were given if it needs no change, and else a copy in the arena. */
creel__span creel__mask(const creel__secrets *secrets, creel__masking masking, creel__arena *arena,
                        creel__span text);
const char *creel__mask_text(const creel__secrets *secrets, creel__masking masking,
                             creel__arena *arena, const char *text);
/* These change their last argument. The first accepts NULL, and the second leaves the URL alone. */
void creel__mask_value(const creel__secrets *secrets, creel__masking masking, creel__arena *arena,
                       creel_value *value);
void creel__mask_request(const creel__secrets *secrets, creel__masking masking, creel_request *req);
void creel__mask_headers(const creel__secrets *secrets, creel__masking masking, creel__arena *arena,
                         creel__headers *headers);

#endif
