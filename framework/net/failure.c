/* failure.c: turns libcurl's result into a code, a message and whose fault it is. */
#include "net/handle.h"

#include <errno.h>
#include <unistd.h>

/* libcurl has one code for every failure of a handshake, and the text alone tells them apart. */
static bool connection_broke(const char *error)
{
    static const char *const marks[] = {
        "Recv failure",      "Send failure",          "reset by peer",  "unexpected eof",
        "SSL_ERROR_SYSCALL", "SSL_ERROR_ZERO_RETURN", "error:00000000", "non-properly terminated"};

    for (size_t i = 0; i < CREEL__COUNT(marks); i++) {
        if (strstr(error, marks[i]))
            return true;
    }
    return false;
}

static creel_code code_of(CURLcode result, const char *error)
{
    enum {
        TOO_LARGE_SINCE_CURL_8_6 = 100
    };

    switch ((int)result) {
    case CURLE_COULDNT_RESOLVE_HOST:
    case CURLE_COULDNT_RESOLVE_PROXY:
    case CURLE_COULDNT_CONNECT:
    case CURLE_PROXY:
        return CREEL_NO_CONNECTION;
    case CURLE_OPERATION_TIMEDOUT:
        return CREEL_TIMEOUT;
    case CURLE_SSL_CONNECT_ERROR:
        return connection_broke(error) ? CREEL_BROKEN_CONNECTION : CREEL_BAD_TLS;
    case CURLE_PEER_FAILED_VERIFICATION:
    case CURLE_SSL_CERTPROBLEM:
    case CURLE_SSL_CACERT_BADFILE:
        return CREEL_BAD_TLS;
    case CURLE_PARTIAL_FILE:
        return CREEL_TRUNCATED;
    case CURLE_OUT_OF_MEMORY: /* how older versions report a huge header line */
    case TOO_LARGE_SINCE_CURL_8_6:
        return CREEL_TOO_LARGE;
    case CURLE_URL_MALFORMAT:
        return CREEL_FAILED;
    default:
        return CREEL_BROKEN_CONNECTION;
    }
}

static void describe(const creel__handle *handle, CURLcode result)
{
    creel__transfer *transfer = handle->transfer;
    const struct creel__handle_run *run = &handle->run;
    const char *error = handle->curl_error[0] ? handle->curl_error : curl_easy_strerror(result);
    creel_code code = code_of(result, error);

    if (result == CURLE_OK) {
        if (!run->headers_done)
            creel__transfer_refuse(transfer, CREEL_TRUNCATED,
                                   "the connection ended inside the headers");
    } else if (run->refused_address && !run->connected) {
        creel__transfer_refuse(
            transfer, CREEL_FORBIDDEN,
            "a public page led to a private address; -s allow_private=true allows it");
    } else if (code == CREEL_TOO_LARGE) {
        creel__transfer_refuse(transfer, code, "a header line is too long");
    } else if (result == CURLE_WEIRD_SERVER_REPLY && strstr(error, "without colon")) {
        creel__transfer_refuse(
            transfer, code, "the response has a header line with no colon, which libcurl refuses");
    } else if (result == CURLE_COULDNT_CONNECT && run->lacked_descriptor) {
        transfer->lacked_descriptor = !transfer->code;
        transfer->fault = CREEL__LOCAL_FAULT;
        creel__transfer_refuse(transfer, code, "this process has no file descriptor to spare");
    } else {
        creel__transfer_refuse(transfer, code, "%s", error);
    }
}

/* The error of a connection cannot tell: it is that of the last address tried, and many machines
 * have no route for IPv6. Connecting a datagram socket sends nothing. */
static bool has_no_route(const struct sockaddr_in *address)
{
    int fd = address->sin_family ? socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0) : -1;

    if (fd < 0)
        return false;

    bool no_route = connect(fd, (const struct sockaddr *)address, sizeof *address) != 0 &&
                    (errno == ENETUNREACH || errno == ENETDOWN);
    close(fd);
    return no_route;
}

static creel__fault blame_tunnel(const creel__handle *handle, CURLcode result)
{
    creel__transfer *transfer = handle->transfer;
    long status = 0, socks = CURLPX_OK;

    if (result == CURLE_PROXY)
        curl_easy_getinfo(handle->easy, CURLINFO_PROXY_ERROR, &socks);
    curl_easy_getinfo(handle->easy, CURLINFO_HTTP_CONNECTCODE, &status);
    if (socks == CURLPX_USER_REJECTED || socks == CURLPX_NO_AUTH)
        status = 407;
    transfer->proxy_status = status >= 300 ? (int)status : 0;

    bool host_failed =
        status / 100 == 2 || (status >= 502 && status <= 504) ||
        socks == CURLPX_REPLY_HOST_UNREACHABLE || socks == CURLPX_REPLY_NETWORK_UNREACHABLE ||
        socks == CURLPX_REPLY_CONNECTION_REFUSED || socks == CURLPX_REPLY_TTL_EXPIRED;
    return host_failed ? CREEL__HOST_FAULT : CREEL__PROXY_FAULT;
}

static creel__fault blame(const creel__handle *handle, CURLcode result)
{
    creel__transfer *transfer = handle->transfer;
    creel_code code = transfer->code;

    if (transfer->options.proxy && !transfer->url.secure && transfer->answer.status == 407) {
        transfer->proxy_status = 407;
        return CREEL__PROXY_FAULT;
    }
    if (!code || code == CREEL_CANCELLED)
        return CREEL__NO_FAULT;
    if (transfer->answered || code == CREEL_FORBIDDEN || code == CREEL_FAILED)
        return CREEL__REQUEST_FAULT;
    if (result == CURLE_COULDNT_CONNECT && has_no_route(&handle->run.last_ipv4))
        return CREEL__LOCAL_FAULT;
    return transfer->options.proxy && !handle->run.connected ? blame_tunnel(handle, result)
                                                             : CREEL__HOST_FAULT;
}

static bool head_is_enough(const creel__handle *handle)
{
    const creel__transfer *transfer = handle->transfer;
    int status = transfer->answer.status;

    return handle->run.headers_done && transfer->options.follows_redirects &&
           ((status >= 301 && status <= 303) || status == 307 || status == 308) &&
           creel__headers_get(&transfer->answer.headers, "Location");
}

void creel__handle_explain(const creel__handle *handle, CURLcode result)
{
    creel__transfer *transfer = handle->transfer;
    const struct creel__handle_run *run = &handle->run;

    if (result != CURLE_OK || !run->headers_done)
        describe(handle, result);
    transfer->doubts_connection = transfer->code == CREEL_TIMEOUT && run->multiplexed;
    if (transfer->code && transfer->code != CREEL_CANCELLED && head_is_enough(handle)) {
        transfer->code = CREEL_OK;
        transfer->error = NULL;
        transfer->fault = CREEL__NO_FAULT;
    }

    if (!transfer->fault)
        transfer->fault = blame(handle, result);

    creel_code code = transfer->code;
    bool unreachable = code == CREEL_NO_CONNECTION || (code == CREEL_TIMEOUT && !run->connected) ||
                       (transfer->proxy_status >= 500 && !run->connected);

    /* libcurl connects again when a kept connection dies unanswered, and reports only that. */
    transfer->silent = (!unreachable || run->connected) && !transfer->answered &&
                       (!transfer->options.proxy || transfer->fault == CREEL__HOST_FAULT) &&
                       (unreachable || code == CREEL_TIMEOUT || code == CREEL_BROKEN_CONNECTION ||
                        code == CREEL_TRUNCATED || result == CURLE_SSL_CONNECT_ERROR);
    transfer->unreachable = unreachable && !transfer->silent;
    transfer->public_server = run->public_server && transfer->answered;
}
