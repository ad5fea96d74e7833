#include "browser/process.h"

#include "base/buffer.h"
#include "base/folders.h"
#include "browser/browser.h"

#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#define PROFILE_PREFIX "creel-browser-"
#define LOG_NAME "creel.log"

enum {
    COMMAND_FD = 3, /* these two are fixed by --remote-debugging-pipe */
    REPLY_FD = 4,
    REMOVAL_TRIES = 20
};

static const char *const usual_names[] = {
    "chromium-headless-shell", "chrome-headless-shell", "chromium", "chromium-browser",
    "google-chrome",           "google-chrome-stable",  "chrome"};

static const char *const flags[] = {
    "--headless", "--remote-debugging-pipe", "--no-first-run", "--no-default-browser-check",
    "--password-store=basic", "--mute-audio", "--hide-scrollbars", "--window-size=1280,800",
    /* What the Fetch domain cannot route, such as WebSocket, WebRTC and prefetch, goes nowhere. */
    "--host-resolver-rules=MAP * ~NOTFOUND", "--no-proxy-server", "--disable-quic",
    "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--webrtc-ip-handling-policy=disable_non_proxied_udp", "--disable-background-networking",
    "--disable-component-update", "--disable-sync", "--disable-breakpad", "--disable-extensions",
    "--disable-popup-blocking", /* as the headless shell has it */
    /* Every tab runs as if it were in front. */
    "--disable-background-timer-throttling", "--disable-backgrounding-occluded-windows",
    "--disable-renderer-backgrounding", "--disable-ipc-flooding-protection",
    "--disable-dev-shm-usage", "--disable-gpu", "--disable-software-rasterizer",
    /* The first five make each page cheaper. The caller's own rule guards private addresses. */
    ("--disable-features=RenderDocument,BackForwardCache,ProactivelySwapBrowsingInstance,"
     "PaintHolding,SpareRendererForSitePerProcess,LocalNetworkAccessChecks,MediaRouter,"
     "HttpsUpgrades")};

static const char *runnable(const char *path)
{
    struct stat status;

    return stat(path, &status) == 0 && S_ISREG(status.st_mode) && access(path, X_OK) == 0 ? path
                                                                                          : NULL;
}

static const char *on_path(const char *name)
{
    for (const char *folder = getenv("PATH"); folder && *folder; folder += strspn(folder, ":")) {
        int len = (int)strcspn(folder, ":");
        const char *path = runnable(creel_format("%.*s/%s", len, folder, name));

        if (path)
            return path;
        folder += len;
    }
    return NULL;
}

static const char *find(const char *program)
{
    const char *path = NULL;

    if (program)
        return strchr(program, '/') ? runnable(program) : on_path(program);
    for (size_t i = 0; !path && i < CREEL__COUNT(usual_names); i++)
        path = on_path(usual_names[i]);
    return path;
}

const char *creel__browser_absence(const char *program)
{
    if (find(program))
        return NULL;
    return creel_format(
        "rendering needs a browser, and %s; install the package "
        "chromium-headless-shell, or name a Chromium or Chrome with -s browser=PATH",
        program ? creel_format("\"%s\" is not a program", program) : "there is none on the PATH");
}

/* A process that is being killed may still add a file. */
static void remove_folder(const char *path)
{
    for (int i = 0; i < REMOVAL_TRIES && access(path, F_OK) == 0; i++) {
        usleep(i ? 10000 : 0);
        creel__remove_folder(path, FTW_MOUNT);
    }
}

static int open_folder(const char *path)
{
    return open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
}

/* The log is made after the lock is taken, so a folder with a log and no lock has no owner. */
void creel__browser_clear_old_profiles(void)
{
    glob_t found = {0};

    glob(creel_format("%s/" PROFILE_PREFIX "??????", creel__temporary_folder("/tmp")), GLOB_NOSORT,
         NULL, &found);
    for (size_t i = 0; i < found.gl_pathc; i++) {
        int folder = open_folder(found.gl_pathv[i]);
        struct stat status;

        if (folder < 0)
            continue;
        if (fstat(folder, &status) == 0 && status.st_uid == geteuid() &&
            faccessat(folder, LOG_NAME, F_OK, 0) == 0 && flock(folder, LOCK_EX | LOCK_NB) == 0)
            remove_folder(found.gl_pathv[i]);
        close(folder);
    }
    globfree(&found);
}

static const char *log_path(const creel__process *process)
{
    return creel_format("%s/" LOG_NAME, process->profile);
}

/* Returns an error number. In a group of its own, the browser does not get the terminal's Ctrl-C.
 */
static int spawn(creel__process *process, const char *path, int socket)
{
    const char *words[CREEL__COUNT(flags) + 4] = {
        path, creel_format("--user-data-dir=%s", process->profile)};
    posix_spawn_file_actions_t actions;
    posix_spawnattr_t attributes;
    sigset_t none;

    memcpy(words + 2, flags, sizeof flags);
    if (geteuid() == 0)
        words[CREEL__COUNT(flags) + 2] = "--no-sandbox"; /* it refuses to run as root otherwise */
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, socket, COMMAND_FD);
    posix_spawn_file_actions_adddup2(&actions, socket, REPLY_FD);
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
    posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, log_path(process),
                                     O_WRONLY | O_CREAT | O_APPEND, 0600);
    sigemptyset(&none);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &none);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGMASK);

    int error = posix_spawn(&process->pid, path, &actions, &attributes, (char **)words, environ);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    return error;
}

const char *creel__process_start(creel__process *process, const char *program)
{
    const char *path = find(program);
    int ends[2] = {-1, -1}, error = 0;

    if (!path)
        return creel__browser_absence(program);
    creel__browser_clear_old_profiles();
    *process = (creel__process){
        .lock = -1,
        .profile = creel__asprintf("%s/" PROFILE_PREFIX "XXXXXX", creel__temporary_folder("/tmp"))};
    if (!mkdtemp(process->profile) || (process->lock = open_folder(process->profile)) < 0 ||
        flock(process->lock, LOCK_EX) != 0 ||
        socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0) {
        error = errno;
    } else {
        error = spawn(process, path, ends[1]);
        close(ends[1]);
    }
    process->socket = ends[0];
    if (!error)
        return NULL;
    process->pid = 0;
    creel__process_stop(process);
    return creel_format("cannot start %s with a profile in %s: %s", path,
                        creel__temporary_folder("/tmp"), strerror(error));
}

const char *creel__process_last_words(const creel__process *process)
{
    creel__buffer log = {0};

    creel__buffer_read_file(&log, log_path(process));
    while (log.len && log.data[log.len - 1] == '\n')
        log.len--;

    const char *text = creel__buffer_text(&log), *fatal = strstr(text, "FATAL");
    const char *line = fatal ? fatal : strrchr(text, '\n') ? strrchr(text, '\n') + 1 : text;
    const char *words = creel_format("%.*s", (int)strcspn(line, "\n"), line);

    creel__buffer_free(&log);
    return words;
}

void creel__process_stop(creel__process *process)
{
    if (!process->profile)
        return;
    if (process->pid > 0) {
        kill(-process->pid, SIGKILL);
        while (waitpid(process->pid, NULL, 0) < 0 && errno == EINTR)
            continue;
    }
    if (process->socket >= 0)
        close(process->socket);
    if (process->lock >= 0) {
        remove_folder(process->profile);
        close(process->lock);
    }
    free(process->profile);
    *process = (creel__process){0};
}
