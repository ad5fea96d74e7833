/* process.h: the browser's processes, and its profile folder. */
#ifndef CREEL_BROWSER_PROCESS_H
#define CREEL_BROWSER_PROCESS_H

#include <sys/types.h>

typedef struct creel__process {
    pid_t pid;     /* also that of its process group; 0 when none runs */
    int socket;    /* carries the DevTools protocol. The browser exits when it is closed */
    int lock;      /* on the profile, which tells other processes that it is in use */
    char *profile; /* the folder */
} creel__process;

/* These two return text in the current scope. This one gives NULL, or why it failed. */
const char *creel__process_start(creel__process *process, const char *program);
/* The last line that it printed, or "". */
const char *creel__process_last_words(const creel__process *process);
/* Kills the whole group and removes the folder. */
void creel__process_stop(creel__process *process);

#endif
