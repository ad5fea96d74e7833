/* handle_options.c: tells libcurl what the config and the transfer say. */
#include "net/handle.h"

enum {
    RECEIVE_BYTES = 64 * 1024
};

static void set_text(CURL *easy, CURLoption option, const char *text)
{
    if (text)
        curl_easy_setopt(easy, option, text);
}

void creel__handle_configure(creel__handle *handle)
{
    const creel__client *client = handle->client;
    CURL *easy = handle->easy;

    curl_easy_setopt(easy, CURLOPT_PRIVATE, handle);
    curl_easy_setopt(easy, CURLOPT_ERRORBUFFER, handle->curl_error);
    curl_easy_setopt(easy, CURLOPT_SHARE, client->share);
    curl_easy_setopt(easy, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(easy, CURLOPT_BUFFERSIZE, (long)RECEIVE_BYTES);
    curl_easy_setopt(easy, CURLOPT_PATH_AS_IS, 1L);
    curl_easy_setopt(easy, CURLOPT_NOPROXY, "");
    curl_easy_setopt(easy, CURLOPT_SUPPRESS_CONNECT_HEADERS, 1L);
    /* libcurl's own decoding accepts cut-off streams, and would run on the loop. */
    curl_easy_setopt(easy, CURLOPT_HTTP_CONTENT_DECODING, 0L);
#if LIBCURL_VERSION_NUM >= 0x075700
    curl_easy_setopt(easy, CURLOPT_PROTOCOLS_STR, "http,https");
    /* Otherwise, ending a transfer in the middle of a lookup blocks the loop. */
    curl_easy_setopt(easy, CURLOPT_QUICK_EXIT, 1L);
#else
    curl_easy_setopt(easy, CURLOPT_PROTOCOLS, (long)(CURLPROTO_HTTP | CURLPROTO_HTTPS));
#endif
    curl_easy_setopt(easy, CURLOPT_DNS_CACHE_TIMEOUT, client->config.dns_cache_seconds);
    /* A folder of certificates defeats libcurl's cache of them, at 30 ms a connection. */
    curl_easy_setopt(easy, CURLOPT_CAPATH, NULL);
    set_text(easy, CURLOPT_CAINFO, client->config.ca_file);
    set_text(easy, CURLOPT_PROXY_CAINFO, client->config.ca_file);
    set_text(easy, CURLOPT_SSLCERT, client->config.client_cert);
    set_text(easy, CURLOPT_SSLKEY, client->config.client_key);
    set_text(easy, CURLOPT_KEYPASSWD, client->config.client_key_password);
    curl_easy_setopt(easy, CURLOPT_CONNECT_TO, client->fixed_addresses);
    creel__handle_listen(handle);
}

static void apply_options(creel__handle *handle, const creel__transfer_options *options)
{
    CURL *easy = handle->easy;

    curl_easy_setopt(easy, CURLOPT_PROXY, options->proxy ? options->proxy : "");
    curl_easy_setopt(easy, CURLOPT_CONNECTTIMEOUT_MS, (long)(options->connect_timeout * 1000));
    curl_easy_setopt(easy, CURLOPT_HTTP_VERSION,
                     (long)(options->http2 ? CURL_HTTP_VERSION_2TLS : CURL_HTTP_VERSION_1_1));
    curl_easy_setopt(easy, CURLOPT_SSL_VERIFYPEER, (long)options->verify_tls);
    curl_easy_setopt(easy, CURLOPT_SSL_VERIFYHOST, options->verify_tls ? 2L : 0L);
    /* Only libcurl's trace shows the headers that it sends. */
    curl_easy_setopt(easy, CURLOPT_VERBOSE, (long)options->record_wire);
    handle->connect_timeout = options->connect_timeout;
    handle->http2 = options->http2;
    handle->verify_tls = options->verify_tls;
}

static void apply_method(CURL *easy, const creel__transfer *transfer)
{
    bool unsafe_to_repeat =
        creel__transfer_is(transfer, "POST") || creel__transfer_is(transfer, "PATCH");

    curl_easy_setopt(easy, CURLOPT_HTTPGET, 1L);
    if (transfer->body.data) {
        curl_easy_setopt(easy, CURLOPT_POSTFIELDSIZE_LARGE, (curl_off_t)transfer->body.len);
        curl_easy_setopt(easy, CURLOPT_POSTFIELDS, transfer->body.data);
    }
    if (creel__transfer_is(transfer, "HEAD"))
        curl_easy_setopt(easy, CURLOPT_NOBODY, 1L);
    curl_easy_setopt(easy, CURLOPT_CUSTOMREQUEST, transfer->method);
    /* libcurl silently sends a request again when a reused connection dies. */
    curl_easy_setopt(easy, CURLOPT_FRESH_CONNECT, (long)unsafe_to_repeat);
}

void creel__handle_configure_transfer(creel__handle *handle)
{
    const creel__transfer *transfer = handle->transfer;
    const creel__transfer_options *options = &transfer->options;
    bool plain_get = creel__transfer_is(transfer, "GET") && !transfer->body.data &&
                     !options->proxy && !options->record_wire;

    if (!plain_get || !handle->plain_get || options->connect_timeout != handle->connect_timeout ||
        options->http2 != handle->http2 || options->verify_tls != handle->verify_tls) {
        apply_options(handle, options);
        apply_method(handle->easy, transfer);
        handle->plain_get = plain_get;
    }
    curl_easy_setopt(handle->easy, CURLOPT_URL, transfer->url.text);
    /* Waiting to learn whether a connection multiplexes pays only where it can. */
    curl_easy_setopt(handle->easy, CURLOPT_PIPEWAIT,
                     (long)(transfer->url.secure && options->http2));
    curl_easy_setopt(handle->easy, CURLOPT_HTTPHEADER, transfer->header_lines);
}
