/* signals.c: SIGINT and SIGTERM. The second is acted on in the handler itself, because the loop may
 * be stuck in a callback; the crawl file is safe at any moment. */
#include "base/clock.h"
#include "cli/drive.h"

#include <event2/event.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/eventfd.h>
#include <unistd.h>

/* `timeout` sends one signal twice: to the process, and to its group. */
#define ECHO_SECONDS 0.02
/* Longer than an orderly stop takes, and shorter than service managers wait before they kill. */
#define LONGEST_STOP_SECONDS 8

static const int numbers[] = {SIGINT, SIGTERM};
static atomic_int caught;
static _Atomic double caught_at;
static int bell = -1;
static struct event *bell_event;
static creel__span exit_message;

static void stop_at_once(int number)
{
    ssize_t ignored __attribute__((unused)) =
        write(STDERR_FILENO, exit_message.data, exit_message.len);

    _exit(128 + (number == SIGALRM ? caught : number));
}

static void on_signal(int number)
{
    int none = 0;

    if (!caught)
        caught_at = creel__now();
    if (atomic_compare_exchange_strong(&caught, &none, number)) {
        eventfd_write(bell, 1);
        signal(SIGALRM, stop_at_once);
        alarm(LONGEST_STOP_SECONDS);
    } else if (number != caught || creel__now() - caught_at > ECHO_SECONDS) {
        stop_at_once(number);
    }
}

static void on_bell(evutil_socket_t fd, short what, void *crawl)
{
    creel_log(CREEL_INFO, "Stopping; a second signal stops at once");
    creel__crawl_interrupt(crawl);
}

static void set_handlers(void (*handler)(int))
{
    struct sigaction action = {.sa_handler = handler, .sa_flags = SA_RESTART};

    sigfillset(&action.sa_mask);
    for (size_t i = 0; i < CREEL__COUNT(numbers); i++)
        sigaction(numbers[i], &action, NULL);
}

void creel__signals_catch(struct event_base *base, creel_crawl *crawl, const char *message)
{
    bell = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    bell_event = event_new(base, bell, EV_READ, on_bell, crawl);
    event_add(bell_event, NULL);
    exit_message = creel__span_of(message);
    set_handlers(on_signal);
}

int creel__signals_release(void)
{
    set_handlers(SIG_DFL);
    alarm(0);
    event_free(bell_event);
    close(bell);
    return atomic_exchange(&caught, 0);
}
