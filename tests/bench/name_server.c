/* name_server.c: the DNS of the many-host benchmark, on 127.0.0.1:53 of its network namespace. It
 * is in C because a million names must cost little CPU time.
 *
 * The names hN.web.test and mN.web.test each have an address of their own in 127.0.0.0/8, and are
 * answered after 20 ms. Of the first kind, one in fifty takes 2 s and one in twenty does not exist.
 */
#include "base/clock.h"

#include <arpa/inet.h>
#include <poll.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    HEADER_BYTES = 12,
    LONGEST_QUERY = 96,
    MOST_WAITING = 1 << 15
};

typedef struct answer {
    double due;
    struct sockaddr_in to;
    size_t len;
    char bytes[LONGEST_QUERY + 16];
} answer;

/* Answers with the same delay, so the oldest is due first. */
typedef struct line {
    double delay;
    size_t first, end;
    answer answers[MOST_WAITING];
} line;

static line quick, slow;

/* Turns a query into its answer, in place. Returns the line for it, or NULL for no answer. */
static line *make_answer(answer *reply)
{
    static const char suffix[] = "\3web\4test", record[] = "\xc0\x0c\0\1\0\1\0\0\1\x2c\0\4";
    char *name = reply->bytes + HEADER_BYTES, *rest;
    size_t len = HEADER_BYTES + strlen(name) + 5;

    if (len > reply->len)
        return NULL;

    unsigned long host = strtoul(name + 2, &rest, 10);
    bool is_mixed = name[1] == 'h';
    bool exists = strcmp(rest, suffix) == 0 && !(is_mixed && host % 20 == 19);
    bool has_record = exists && memcmp(reply->bytes + len - 4, "\0\1", 2) == 0;
    const unsigned char header[] = {0x81, exists ? 0x80 : 0x83, 0, 1, 0, has_record, 0, 0, 0, 0};
    uint32_t address = htonl(0x7f010000 + (uint32_t)host % 0xfe0000);

    memcpy(reply->bytes + 2, header, sizeof header);
    memcpy(reply->bytes + len, record, sizeof record - 1);
    memcpy(reply->bytes + len + sizeof record - 1, &address, sizeof address);
    reply->len = len + (has_record ? sizeof record - 1 + sizeof address : 0);
    return is_mixed && host % 50 == 7 ? &slow : &quick;
}

static void receive_all(int fd)
{
    for (;;) {
        answer reply = {0};
        socklen_t size = sizeof reply.to;
        ssize_t len = recvfrom(fd, reply.bytes, LONGEST_QUERY, MSG_DONTWAIT,
                               (struct sockaddr *)&reply.to, &size);

        if (len < 0)
            return;
        reply.len = (size_t)len;

        line *its = make_answer(&reply);

        if (its && its->end - its->first < MOST_WAITING) {
            reply.due = creel__now() + its->delay;
            its->answers[its->end++ % MOST_WAITING] = reply;
        }
    }
}

static void send_due(int fd, line *waiting)
{
    for (double now = creel__now(); waiting->first < waiting->end; waiting->first++) {
        const answer *reply = &waiting->answers[waiting->first % MOST_WAITING];

        if (reply->due > now)
            return;
        sendto(fd, reply->bytes, reply->len, 0, (const struct sockaddr *)&reply->to,
               sizeof reply->to);
    }
}

int main(void)
{
    const struct sockaddr_in here = {
        .sin_family = AF_INET, .sin_port = htons(53), .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    int fd = socket(AF_INET, SOCK_DGRAM, 0), room = 16 << 20;

    if (fd < 0 || bind(fd, (const struct sockaddr *)&here, sizeof here) != 0) {
        perror("name_server");
        return 1;
    }
    /* Only root may pass the system's limit. */
    if (setsockopt(fd, SOL_SOCKET, SO_RCVBUFFORCE, &room, sizeof room) != 0)
        setsockopt(fd, SOL_SOCKET, SO_RCVBUF, &room, sizeof room);
    quick.delay = 0.02;
    slow.delay = 2;
    for (;;) {
        bool any_waiting = quick.first < quick.end || slow.first < slow.end;

        poll(&(struct pollfd){.fd = fd, .events = POLLIN}, 1, any_waiting ? 1 : -1);
        receive_all(fd);
        send_due(fd, &quick);
        send_due(fd, &slow);
    }
}
