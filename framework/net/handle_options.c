/* handle_options.c: tells libcurl what the config and the transfer say. */
#include "net/handle.h"
#include "net/trust.h"

#include <openssl/ssl.h>

enum {
    RECEIVE_BYTES = 64 * 1024,
    TLS_RECORD_BYTES = 16 * 1024,
    MANY_TRANSFERS = 32
};

static void set_text(CURL *easy, CURLoption option, const char *text)
{
    if (text)
        curl_easy_setopt(easy, option, text);
}

static CURLcode on_tls_context(CURL *easy, void *context, void *data)
{
    const creel__handle *handle = data;
    creel__transfer *transfer = handle->transfer;
    creel__shared *shared = handle->client->shared;

    if (!transfer->options.verify_tls && !transfer->options.proxy)
        return CURLE_OK;
    pthread_mutex_lock(&shared->trust_lock);
    if (!shared->trust && !shared->trust_error)
        shared->trust = creel__trust_load(shared->ca_file, &shared->trust_error);
    pthread_mutex_unlock(&shared->trust_lock);
    if (shared->trust) {
        SSL_CTX_set1_verify_cert_store(context, shared->trust);
    } else if (transfer->options.verify_tls) {
        creel__transfer_refuse(transfer, CREEL_BAD_TLS, "%s", shared->trust_error);
        return CURLE_SSL_CACERT_BADFILE;
    }
    return CURLE_OK;
}

/* libcurl would read the authorities again on each thread, and for each connection once a folder of
 * them is named, at 30 ms a time. So all connections are given one store. */
static void configure_trust(creel__handle *handle)
{
    const char *library = curl_version_info(CURLVERSION_NOW)->ssl_version;
    const char *ca_file = handle->client->shared->ca_file;
    CURL *easy = handle->easy;

    curl_easy_setopt(easy, CURLOPT_CAPATH, NULL);
    curl_easy_setopt(easy, CURLOPT_PROXY_CAPATH, NULL);
    if (library && strncmp(library, "OpenSSL", strlen("OpenSSL")) == 0) {
        curl_easy_setopt(easy, CURLOPT_CAINFO, NULL);
        curl_easy_setopt(easy, CURLOPT_PROXY_CAINFO, NULL);
        curl_easy_setopt(easy, CURLOPT_SSL_CTX_FUNCTION, on_tls_context);
        curl_easy_setopt(easy, CURLOPT_SSL_CTX_DATA, handle);
    } else {
        set_text(easy, CURLOPT_CAINFO, ca_file);
        set_text(easy, CURLOPT_PROXY_CAINFO, ca_file);
    }
}

void creel__handle_configure(creel__handle *handle)
{
    const creel__shared *shared = handle->client->shared;
    CURL *easy = handle->easy;

    curl_easy_setopt(easy, CURLOPT_PRIVATE, handle);
    curl_easy_setopt(easy, CURLOPT_ERRORBUFFER, handle->curl_error);
    curl_easy_setopt(easy, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(easy, CURLOPT_PATH_AS_IS, 1L);
    curl_easy_setopt(easy, CURLOPT_NOPROXY, "");
    curl_easy_setopt(easy, CURLOPT_SUPPRESS_CONNECT_HEADERS, 1L);
    /* libcurl's own decoding accepts cut-off streams, and would run on the loop. */
    curl_easy_setopt(easy, CURLOPT_HTTP_CONTENT_DECODING, 0L);
#if LIBCURL_VERSION_NUM >= 0x075700
    curl_easy_setopt(easy, CURLOPT_PROTOCOLS_STR, "http,https");
#else
    curl_easy_setopt(easy, CURLOPT_PROTOCOLS, (long)(CURLPROTO_HTTP | CURLPROTO_HTTPS));
#endif
    set_text(easy, CURLOPT_SSLCERT, shared->client_cert);
    set_text(easy, CURLOPT_SSLKEY, shared->client_key);
    set_text(easy, CURLOPT_KEYPASSWD, shared->client_key_password);
    configure_trust(handle);
    creel__handle_watch_connections(handle);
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
    curl_easy_setopt(easy, CURLOPT_HTTPGET, 1L);
    if (transfer->body.data) {
        curl_easy_setopt(easy, CURLOPT_POSTFIELDSIZE_LARGE, (curl_off_t)transfer->body.len);
        curl_easy_setopt(easy, CURLOPT_POSTFIELDS, transfer->body.data);
    }
    if (creel__transfer_is(transfer, "HEAD"))
        curl_easy_setopt(easy, CURLOPT_NOBODY, 1L);
    curl_easy_setopt(easy, CURLOPT_CUSTOMREQUEST, transfer->method);
    /* libcurl silently sends a request again when a reused connection dies. */
    curl_easy_setopt(easy, CURLOPT_FRESH_CONNECT, (long)creel__transfer_connects_anew(transfer));
}

/* Newer versions of libcurl put a path's escapes in upper case, which to some servers is another
 * path. NULL leaves it to libcurl, as it must be for a proxy that may be sent the whole URL. */
static const char *exact_target(creel__transfer *transfer)
{
    const creel__url *url = &transfer->url;
    const char *path = url->text + url->path_start;

    if ((transfer->options.proxy && !url->secure) ||
        !memchr(path, '%', url->query_start - url->path_start))
        return NULL;
    return creel__arena_copy(&transfer->arena, path, url->fragment_start - url->path_start);
}

void creel__handle_configure_transfer(creel__handle *handle)
{
    const creel__transfer *transfer = handle->transfer;
    const creel__transfer_options *options = &transfer->options;
    bool plain_get = creel__transfer_is(transfer, "GET") && !transfer->body.data &&
                     !options->proxy && !options->record_wire && !options->fresh;

    if (!plain_get || !handle->plain_get || options->connect_timeout != handle->connect_timeout ||
        options->http2 != handle->http2 || options->verify_tls != handle->verify_tls) {
        apply_options(handle, options);
        apply_method(handle->easy, transfer);
        handle->plain_get = plain_get;
    }
    curl_easy_setopt(handle->easy, CURLOPT_URL, transfer->url.text);
    curl_easy_setopt(handle->easy, CURLOPT_REQUEST_TARGET, exact_target(handle->transfer));
    /* Each transfer has a buffer of its own, and TLS seldom fills more than one record of it. */
    curl_easy_setopt(handle->easy, CURLOPT_BUFFERSIZE,
                     transfer->url.secure && handle->client->running_count > MANY_TRANSFERS
                         ? (long)TLS_RECORD_BYTES
                         : (long)RECEIVE_BYTES);
    curl_easy_setopt(handle->easy, CURLOPT_CONNECT_TO, transfer->connect_to);
    curl_easy_setopt(handle->easy, CURLOPT_FORBID_REUSE, (long)transfer->closes_connection);
    curl_easy_setopt(handle->easy, CURLOPT_HTTPHEADER, transfer->header_lines);
}
