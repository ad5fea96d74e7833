/* Transfers are made on the test's thread, and run on a network thread against a server on
 * loopback. */
#include "support/unit.h"

#include "base/clock.h"
#include "net/network.h"

#include <arpa/inet.h>
#include <sched.h>
#include <stdlib.h>
#include <unistd.h>

#define HEAD "HTTP/1.1 200 Quite Fine\r\ncontent-ENCODING:  gzip \r\nContent-Length: 10\r\n\r\n"

typedef struct fixture {
    struct event_base *base;
    int policy; /* of the loop's thread, before there was a network */
    creel__network *network;
    int listener, connection, port;
    const char *reply; /* sent once the request's headers have come */
    creel__buffer received;
    creel__transfer *transfer;
    size_t returns;
} fixture;

static void on_ended(void *owner, creel__transfer *transfer)
{
    fixture *self = owner;

    self->returns += transfer == self->transfer;
}

static void on_request(evutil_socket_t fd, short what, void *data)
{
    fixture *self = data;
    ssize_t got = read(fd, creel__buffer_reserve(&self->received, 4096), 4096);

    if (got <= 0)
        return;
    self->received.len += (size_t)got;
    if (strstr(creel__buffer_text(&self->received), "\r\n\r\n"))
        send(fd, self->reply, strlen(self->reply), MSG_NOSIGNAL);
    else
        event_base_once(self->base, fd, EV_READ, on_request, self, NULL);
}

static void on_connection(evutil_socket_t fd, short what, void *data)
{
    fixture *self = data;

    self->connection = accept(fd, NULL, NULL);
    event_base_once(self->base, self->connection, EV_READ, on_request, self, NULL);
}

static int set_up(void **state)
{
    fixture *self = *state = creel__calloc(sizeof *self);
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    socklen_t size = sizeof address;

    self->policy = sched_getscheduler(0);
    self->base = event_base_new();
    self->network = creel__network_new(
        self->base, &(creel__network_config){
                        .max_connections = 4, .threads = 1, .owner = self, .ended = on_ended});
    self->connection = -1;
    self->listener = socket(AF_INET, SOCK_STREAM, 0);
    assert_int_equal(bind(self->listener, (struct sockaddr *)&address, size), 0);
    assert_int_equal(listen(self->listener, 1), 0);
    assert_int_equal(getsockname(self->listener, (struct sockaddr *)&address, &size), 0);
    self->port = ntohs(address.sin_port);
    return event_base_once(self->base, self->listener, EV_READ, on_connection, self, NULL);
}

static int tear_down(void **state)
{
    fixture *self = *state;

    creel__network_free(self->network);
    assert_int_equal(sched_getscheduler(0), self->policy);
    assert_int_equal(self->returns, 1);
    creel__transfer_free(self->transfer);
    event_base_free(self->base);
    close(self->listener);
    close(self->connection);
    creel__buffer_free(&self->received);
    free(self);
    return 0;
}

static void turn_loop(const fixture *self)
{
    event_base_loopexit(self->base, &(struct timeval){.tv_usec = 1000});
    event_base_dispatch(self->base);
}

/* All that the transfer was made from is freed before it is sent. Runs until the transfer is back,
 * or part of its body is in. */
static void exchange(fixture *self, const char *body, const char *reply,
                     creel__transfer_options options)
{
    creel__arena arena = {0};
    creel__headers headers = {0};
    creel__url url;

    assert_true(
        creel__url_split(creel__arena_printf(&arena, "http://127.0.0.1:%d/a?b", self->port), &url));
    creel__headers_set(&headers, &arena, "X-Asked", "yes");
    options.timeout = 60;
    options.max_body = SIZE_MAX;
    self->reply = reply;
    self->transfer = creel__transfer_new(
        body ? "POST" : "GET", &url, &headers,
        (creel__span){creel__arena_strdup(&arena, body), body ? strlen(body) : 0}, &options);
    creel__arena_clear(&arena);
    creel__network_send(self->network, self->transfer);
    while (!self->returns && !creel__network_buffered(self->network))
        turn_loop(self);
}

static void wait_for_return(fixture *self)
{
    while (!self->returns)
        event_base_loop(self->base, EVLOOP_ONCE);
}

static void the_wire_record_holds_the_bytes_that_crossed(void **state)
{
    fixture *self = *state;
    int64_t before = creel__wall_ms();

    exchange(self, NULL, "HTTP/1.1 103 Early Hints\r\nLink: </x>\r\n\r\n" HEAD "not a gzip",
             (creel__transfer_options){.record_wire = true});
    wait_for_return(self);

    creel__transfer *transfer = self->transfer;
    creel__wire *wire = &transfer->wire;

    assert_int_equal(transfer->code, CREEL_OK);
    assert_non_null(strstr(self->received.data, "\r\nX-Asked: yes\r\n"));
    assert_string_equal(creel__buffer_text(&wire->request_headers), self->received.data);
    assert_string_equal(creel__buffer_text(&wire->response_headers), HEAD);
    assert_string_equal(creel__buffer_text(&transfer->answer.body), "not a gzip");
    assert_string_equal(wire->peer_address, "127.0.0.1");
    assert_int_equal(wire->peer_port, self->port);
    assert_in_range(wire->started_ms, before, creel__wall_ms());
    assert_true(0 < wire->connect_time && wire->connect_time <= transfer->answer.latency &&
                transfer->answer.latency <= transfer->duration);
}

static void the_recorded_headers_leave_out_the_body_and_its_framing(void **state)
{
    fixture *self = *state;

    exchange(
        self, "a=1",
        "HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n2\r\nok\r\n0\r\nX-Late: 1\r\n\r\n",
        (creel__transfer_options){.record_wire = true});
    wait_for_return(self);

    creel__wire *wire = &self->transfer->wire;

    assert_int_equal(wire->request_headers.len,
                     strstr(self->received.data, "\r\n\r\n") + 4 - self->received.data);
    assert_memory_equal(wire->request_headers.data, self->received.data, wire->request_headers.len);
    assert_string_equal(creel__buffer_text(&wire->response_headers),
                        "HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n");
    assert_string_equal(creel__buffer_text(&self->transfer->answer.body), "ok");
}

static void nothing_is_recorded_unless_asked_for(void **state)
{
    fixture *self = *state;

    exchange(self, NULL, HEAD "not a gzip", (creel__transfer_options){0});
    wait_for_return(self);
    assert_int_equal(self->transfer->answer.status, 200);
    assert_int_equal(self->transfer->wire.request_headers.len, 0);
    assert_int_equal(self->transfer->wire.response_headers.len, 0);
    assert_null(self->transfer->wire.peer_address);
}

static void a_cancelled_transfer_comes_back_once_and_frees_its_allowance(void **state)
{
    fixture *self = *state;
    char byte;

    exchange(self, NULL, HEAD "half", (creel__transfer_options){0});
    assert_int_equal(creel__network_buffered(self->network), 4);
    assert_int_equal(self->returns, 0);
    creel__network_cancel(self->transfer);
    creel__network_cancel(self->transfer);
    wait_for_return(self);
    assert_int_equal(self->transfer->code, CREEL_CANCELLED);
    assert_int_equal(creel__network_buffered(self->network), 0);
    assert_true(read(self->connection, &byte, 1) <= 0);
}

static void a_cancellation_may_cross_the_answer_and_the_end_of_the_network(void **state)
{
    fixture *self = *state;

    exchange(self, NULL, HEAD "not a gzi", (creel__transfer_options){0});
    send(self->connection, "p", 1, MSG_NOSIGNAL);
    while (creel__network_buffered(self->network) < 10)
        sched_yield();
    creel__network_cancel(self->transfer);
    assert_int_equal(self->returns, 0);
}

static void a_closed_host_loses_its_connection(void **state)
{
    fixture *self = *state;
    char byte;

    exchange(self, NULL, HEAD "not a gzi", (creel__transfer_options){0});
    creel__network_close_host(self->network, "127.0.0.1");
    send(self->connection, "p", 1, MSG_NOSIGNAL);
    wait_for_return(self);
    assert_int_equal(self->transfer->code, CREEL_OK);
    assert_int_equal(read(self->connection, &byte, 1), 0);
}

#define SERVER_TEST(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        SERVER_TEST(the_wire_record_holds_the_bytes_that_crossed),
        SERVER_TEST(the_recorded_headers_leave_out_the_body_and_its_framing),
        SERVER_TEST(nothing_is_recorded_unless_asked_for),
        SERVER_TEST(a_cancelled_transfer_comes_back_once_and_frees_its_allowance),
        SERVER_TEST(a_cancellation_may_cross_the_answer_and_the_end_of_the_network),
        SERVER_TEST(a_closed_host_loses_its_connection),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
