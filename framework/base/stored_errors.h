/* stored_errors.h: the words by which a failure that has no code of its own is known in a crawl
 * file. Files that were written earlier hold them, so they can never change. */
#ifndef CREEL_BASE_STORED_ERRORS_H
#define CREEL_BASE_STORED_ERRORS_H

/* Begins the error of a page that logging in again did not help. Such a page fails the run. */
#define CREEL__SESSION_ENDED "the session has probably ended: "

#endif
