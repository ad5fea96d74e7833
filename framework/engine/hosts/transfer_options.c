/* transfer_options.c: tells libcurl what the settings and the request say. */
#include "engine/hosts/transfer.h"

#include <arpa/inet.h>

enum {
    RECEIVE_BYTES = 64 * 1024
};

creel__transfer_options creel__transfer_options_of(const creel_request *req)
{
    const char *proxy = creel_value_text(creel_request_setting(req, "proxy"));
    int64_t max_body = creel_value_int(creel_request_setting(req, "max_body"), 0);

    return (creel__transfer_options){
        .timeout = creel_value_real(creel_request_setting(req, "timeout"), 0),
        .connect_timeout = creel_value_real(creel_request_setting(req, "connect_timeout"), 0),
        .stall_timeout = creel_value_real(creel_request_setting(req, "stall_timeout"), 0),
        .max_body = max_body > 0 ? (size_t)max_body : SIZE_MAX,
        .proxy = proxy && *proxy && strcmp(proxy, "none") != 0 ? proxy : NULL,
        .http2 = creel_value_bool(creel_request_setting(req, "http2"), true),
        .verify_tls = creel_value_bool(creel_request_setting(req, "verify_tls"), true),
        .allow_private = creel_value_bool(creel_request_setting(req, "allow_private"), false),
    };
}

static const creel_value *setting(const creel__downloader *downloader, const char *name)
{
    return creel__settings_get(downloader->settings, name);
}

static char *read_fixed_addresses(creel__downloader *downloader)
{
    CREEL_EACH(member, creel_value_members(setting(downloader, "resolve"))) {
        const char *entry = creel_value_text(member), *equals = strchr(entry, '=');
        unsigned char bytes[16];
        bool v6 = equals && inet_pton(AF_INET6, equals + 1, bytes) == 1;

        if (!equals || equals == entry || (!v6 && inet_pton(AF_INET, equals + 1, bytes) != 1))
            return creel__asprintf(
                "resolve: \"%s\" is not HOST=ADDRESS, as in example.com=127.0.0.1", entry);
        downloader->fixed_addresses =
            curl_slist_append(downloader->fixed_addresses,
                              creel_format(v6 ? "%.*s::[%s]:" : "%.*s::%s:", (int)(equals - entry),
                                           entry, equals + 1));
    }
    return NULL;
}

char *creel__downloader_configure(creel__downloader *downloader)
{
    int64_t connections = creel_value_int(setting(downloader, "max_connections"), 0);

    if (!connections)
        connections = 2 * creel_value_int(setting(downloader, "concurrency"), 1);
    curl_multi_setopt(downloader->multi, CURLMOPT_MAXCONNECTS, (long)connections);
    downloader->options =
        creel__transfer_options_of(&(creel_request){.settings = downloader->settings});
    return read_fixed_addresses(downloader);
}

static void apply_options(CURL *easy, const creel__transfer_options *options)
{
    curl_easy_setopt(easy, CURLOPT_PROXY, options->proxy ? options->proxy : "");
    curl_easy_setopt(easy, CURLOPT_CONNECTTIMEOUT_MS, (long)(options->connect_timeout * 1000));
    curl_easy_setopt(easy, CURLOPT_HTTP_VERSION,
                     (long)(options->http2 ? CURL_HTTP_VERSION_2TLS : CURL_HTTP_VERSION_1_1));
    curl_easy_setopt(easy, CURLOPT_SSL_VERIFYPEER, (long)options->verify_tls);
    curl_easy_setopt(easy, CURLOPT_SSL_VERIFYHOST, options->verify_tls ? 2L : 0L);
}

static void set_text(const creel__transfer *transfer, CURLoption option, const char *name)
{
    const char *text = creel_value_text(setting(transfer->downloader, name));

    if (text)
        curl_easy_setopt(transfer->easy, option, text);
}

void creel__transfer_configure_handle(creel__transfer *transfer)
{
    const creel__downloader *downloader = transfer->downloader;
    CURL *easy = transfer->easy;

    curl_easy_setopt(easy, CURLOPT_PRIVATE, transfer);
    curl_easy_setopt(easy, CURLOPT_ERRORBUFFER, transfer->curl_error);
    curl_easy_setopt(easy, CURLOPT_SHARE, downloader->share);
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
    curl_easy_setopt(easy, CURLOPT_DNS_CACHE_TIMEOUT,
                     (long)creel_value_real(setting(downloader, "dns_cache_time"), 0));
    /* A folder of certificates defeats libcurl's cache of them, at 30 ms a connection. */
    curl_easy_setopt(easy, CURLOPT_CAPATH, NULL);
    set_text(transfer, CURLOPT_CAINFO, "ca_file");
    set_text(transfer, CURLOPT_PROXY_CAINFO, "ca_file");
    set_text(transfer, CURLOPT_SSLCERT, "client_cert");
    set_text(transfer, CURLOPT_SSLKEY, "client_key");
    set_text(transfer, CURLOPT_KEYPASSWD, "client_key_password");
    curl_easy_setopt(easy, CURLOPT_CONNECT_TO, downloader->fixed_addresses);
    apply_options(easy, &downloader->options);
    creel__transfer_listen(transfer);
}

static struct curl_slist *prepend(creel__arena *arena, struct curl_slist *rest, const char *line)
{
    struct curl_slist *node = creel__arena_alloc(arena, sizeof *node);

    *node = (struct curl_slist){(char *)line, rest};
    return node;
}

static struct curl_slist *header_lines(const creel_request *req, creel__arena *arena,
                                       bool sends_body)
{
    struct curl_slist *lines = NULL;

    /* A bare "Name:" keeps libcurl from adding its own. */
    if (sends_body && !creel_request_header(req, "Content-Type"))
        lines = prepend(arena, lines, "Content-Type:");
    if (sends_body)
        lines = prepend(arena, lines, "Expect:");
    for (uint32_t i = req->headers.count; i-- > 0;) {
        const creel__header *header = &req->headers.list[i];
        char *line = creel__arena_alloc(arena, strlen(header->name) + strlen(header->value) + 3);

        stpcpy(stpcpy(stpcpy(line, header->name), *header->value ? ": " : ";"), header->value);
        lines = prepend(arena, lines, line);
    }
    return lines;
}

static bool is_method(const creel_request *req, const char *method)
{
    return strcmp(req->method, method) == 0;
}

/* Returns whether a body is sent. */
static bool apply_method(CURL *easy, const creel_request *req)
{
    bool unsafe_to_repeat = is_method(req, "POST") || is_method(req, "PATCH");
    bool sends_body = req->body.data || unsafe_to_repeat || is_method(req, "PUT");

    curl_easy_setopt(easy, CURLOPT_HTTPGET, 1L);
    if (sends_body) {
        curl_easy_setopt(easy, CURLOPT_POSTFIELDSIZE_LARGE, (curl_off_t)req->body.len);
        curl_easy_setopt(easy, CURLOPT_POSTFIELDS, req->body.data ? req->body.data : "");
    }
    if (is_method(req, "HEAD"))
        curl_easy_setopt(easy, CURLOPT_NOBODY, 1L);
    curl_easy_setopt(easy, CURLOPT_CUSTOMREQUEST, req->method);
    /* libcurl silently sends a request again when a reused connection dies. */
    curl_easy_setopt(easy, CURLOPT_FRESH_CONNECT, (long)unsafe_to_repeat);
    return sends_body;
}

void creel__transfer_configure_request(creel__transfer *transfer)
{
    const creel_request *req = transfer->run.request;
    bool custom = req->overrides || req->body.data || !is_method(req, "GET");
    bool sends_body = false;

    if (custom || transfer->customised) {
        apply_options(transfer->easy, &transfer->run.options);
        sends_body = apply_method(transfer->easy, req);
        transfer->customised = custom;
    }
    curl_easy_setopt(transfer->easy, CURLOPT_URL, req->url.text);
    /* Waiting to learn whether a connection multiplexes pays only where it can. */
    curl_easy_setopt(transfer->easy, CURLOPT_PIPEWAIT,
                     (long)(req->url.secure && transfer->run.options.http2));
    curl_easy_setopt(transfer->easy, CURLOPT_HTTPHEADER, header_lines(req, req->arena, sends_body));
}
