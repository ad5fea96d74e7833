/* settings.c: the settings that the engine itself reads. Stages declare their own. */
#include "engine/crawl/crawl.h"
#include "text/charset.h"
#include "text/conventions.h"

#include <unistd.h>

static bool is_positive(const creel_value *value)
{
    return value->integer >= 1;
}

static bool is_fraction(const creel_value *value)
{
    return value->real >= 0 && value->real <= 1;
}

static bool is_charset(const creel_value *value)
{
    return creel__charset_for_label(value->bytes) != NULL;
}

static bool is_decimal_mark(const creel_value *value)
{
    return !strchr(value->bytes.data, ' ') && creel__is_listed("auto . ,", value->bytes.data);
}

static bool is_date_order(const creel_value *value)
{
    return !strchr(value->bytes.data, ' ') &&
           creel__is_listed("auto dmy mdy ymd", value->bytes.data);
}

static bool is_grouping(const creel_value *value)
{
    const char *text = value->bytes.data;

    return strcmp(text, "host") == 0 || strcmp(text, "domain") == 0 || strcmp(text, "address") == 0;
}

static bool is_readable(const creel_value *value)
{
    return access(value->bytes.data, R_OK) == 0;
}

static const creel__setting_check positive = {is_positive, "1 or more"};
static const creel__setting_check fraction = {is_fraction, "from 0 to 1"};
static const creel__setting_check charset = {is_charset, "a charset such as UTF-8 or GBK"};
static const creel__setting_check decimal_mark = {is_decimal_mark, "auto, \".\" or \",\""};
static const creel__setting_check date_order = {is_date_order, "auto, dmy, mdy or ymd"};
static const creel__setting_check grouping = {is_grouping, "host, domain or address"};
static const creel__setting_check readable = {is_readable, "a file that can be read"};

static const creel__setting_spec settings[] = {
    {"concurrency", CREEL_SETTING_INT, "100", "Most requests under way at once",
     .scope = CREEL__PER_CRAWL, .check = &positive},
    {"concurrency_per_host", CREEL_SETTING_INT, "8", "Most requests under way at once to one host",
     .scope = CREEL__PER_CRAWL, .check = &positive},
    {"delay", CREEL_SETTING_SECONDS, "0", "Time between two requests to one host",
     .scope = CREEL__PER_CRAWL},
    {"delay_spread", CREEL_SETTING_REAL, "0.5",
     "How far each delay varies at random; 0.5 gives from half to 1.5 times the delay",
     .scope = CREEL__PER_CRAWL, .check = &fraction},
    {"host_concurrency", CREEL_SETTING_LIST, NULL,
     "Another concurrency_per_host for some domains, as in example.com=2",
     .scope = CREEL__PER_CRAWL},
    {"host_delay", CREEL_SETTING_LIST, NULL, "Another delay for some domains, as in example.com=2s",
     .scope = CREEL__PER_CRAWL},
    {"polite_by", CREEL_SETTING_TEXT, "host",
     "Apply delay and concurrency_per_host to each host name, each domain or each IP address",
     .scope = CREEL__PER_CRAWL, .check = &grouping},
    {"retries", CREEL_SETTING_INT, "3", "Most times that a request is tried again",
     .scope = CREEL__PER_REQUEST},
    {"outage_limit", CREEL_SETTING_SECONDS, "5m",
     "How long to wait for a host that has stopped answering", .scope = CREEL__PER_CRAWL},

    {"timeout", CREEL_SETTING_SECONDS, "30", "Longest time for one download; 0 for no limit",
     .scope = CREEL__PER_REQUEST},
    {"connect_timeout", CREEL_SETTING_SECONDS, "10", "Longest time to connect",
     .scope = CREEL__PER_REQUEST},
    {"stall_timeout", CREEL_SETTING_SECONDS, "0",
     "Longest time that a download may go without receiving a byte; 0 for no limit",
     .scope = CREEL__PER_REQUEST},
    {"max_connections", CREEL_SETTING_INT, "0",
     "Most connections kept open; 0 for three times the concurrency", .scope = CREEL__PER_CRAWL},
    {"network_threads", CREEL_SETTING_INT, NULL,
     "Extra threads for sockets and TLS; if unset, Creel starts as many as the load needs",
     .scope = CREEL__PER_CRAWL},
    {"dns_cache_time", CREEL_SETTING_SECONDS, "5m", "How long a looked-up address is used",
     .scope = CREEL__PER_CRAWL},
    {"resolve", CREEL_SETTING_LIST, NULL,
     "Addresses to use instead of asking DNS, as in shop.test=127.0.0.1",
     .scope = CREEL__PER_CRAWL},
    {"http2", CREEL_SETTING_BOOL, "true", "Offer HTTP/2 over TLS", .scope = CREEL__PER_REQUEST},
    {"verify_tls", CREEL_SETTING_BOOL, "true", "Check servers' certificates",
     .scope = CREEL__PER_REQUEST},
    {"ca_file", CREEL_SETTING_TEXT, NULL,
     "PEM file of certificate authorities to trust instead of the system's",
     .scope = CREEL__PER_CRAWL, .form = CREEL__PATH, .check = &readable},
    {"client_cert", CREEL_SETTING_TEXT, NULL, "PEM file with a client certificate",
     .scope = CREEL__PER_CRAWL, .form = CREEL__PATH, .check = &readable},
    {"client_key", CREEL_SETTING_TEXT, NULL,
     "PEM file with the client certificate's key, if client_cert does not hold it",
     .scope = CREEL__PER_CRAWL, .form = CREEL__PATH, .check = &readable},
    {"client_key_password", CREEL_SETTING_SECRET, NULL, "Password of the client certificate's key",
     .scope = CREEL__PER_CRAWL},
    {"proxy", CREEL_SETTING_TEXT, NULL,
     "Proxy URL (http, https, socks4, socks5 or socks5h), or \"none\"", .scope = CREEL__PER_REQUEST,
     .form = CREEL__SERVER_URL},
    {"allow_private", CREEL_SETTING_BOOL, "false",
     "Let a crawl of public hosts reach loopback, private and link-local addresses",
     .scope = CREEL__PER_REQUEST},

    {"max_body", CREEL_SETTING_SIZE, "64MB",
     "Largest response body, both as it is sent and once it is decompressed",
     .scope = CREEL__PER_REQUEST},
    {"body_budget", CREEL_SETTING_SIZE, "256MB",
     "Memory that all the response bodies under way share; past it, downloads pause",
     .scope = CREEL__PER_CRAWL},
    {"memory_limit", CREEL_SETTING_SIZE, "0",
     "Slow down near this much memory, and stop past it; 0 for no limit",
     .scope = CREEL__PER_CRAWL},
    {"queue_window", CREEL_SETTING_INT, "50000",
     "Most queued requests held in memory; the rest wait in the crawl file",
     .scope = CREEL__PER_CRAWL, .check = &positive},
    {"threads", CREEL_SETTING_INT, "0", "Threads for parsing; 0 for one per core",
     .scope = CREEL__PER_CRAWL},
    {"slow_callback", CREEL_SETTING_SECONDS, "30", "Warn of a callback that has run this long",
     .scope = CREEL__PER_CRAWL},

    {"depth_limit", CREEL_SETTING_INT, NULL, "Go at most this many links from a start URL",
     .scope = CREEL__PER_CRAWL},
    {"strip_params", CREEL_SETTING_LIST, NULL,
     "Parameters to take out of each URL before it is queued, such as utm_*,jsessionid",
     .scope = CREEL__PER_CRAWL},
    {"keep_params", CREEL_SETTING_LIST, NULL,
     "Parameters to keep in each URL; all others are taken out before it is queued",
     .scope = CREEL__PER_CRAWL},
    {"max_time", CREEL_SETTING_SECONDS, "0", "Stop after running this long; 0 for never",
     .scope = CREEL__PER_CRAWL},
    {"max_pages", CREEL_SETTING_INT, "0", "Stop when this many requests are done; 0 for never",
     .scope = CREEL__PER_CRAWL},
    {"max_items", CREEL_SETTING_INT, "0", "Stop when this many items are stored; 0 for never",
     .scope = CREEL__PER_CRAWL},
    {"max_errors", CREEL_SETTING_INT, "0",
     "Stop when this many requests and items have failed; 0 for never", .scope = CREEL__PER_CRAWL},

    {"encoding", CREEL_SETTING_TEXT, "UTF-8", "Charset in which to read pages that declare none",
     .scope = CREEL__PER_REQUEST, .check = &charset},
    {"force_encoding", CREEL_SETTING_TEXT, NULL,
     "Charset in which to read all pages, whatever they declare", .scope = CREEL__PER_REQUEST,
     .check = &charset},
    {"decimal_mark", CREEL_SETTING_TEXT, "auto",
     "The character before a number's fraction, such as the comma in 12,5",
     .scope = CREEL__PER_REQUEST, .check = &decimal_mark},
    {"date_order", CREEL_SETTING_TEXT, "auto", "How to read a date such as 03/04/2021",
     .scope = CREEL__PER_REQUEST, .check = &date_order},
    {"store_bodies", CREEL_SETTING_BOOL, "false", "Keep responses, compressed, in creel_responses",
     .scope = CREEL__PER_CRAWL},
    {"store_links", CREEL_SETTING_BOOL, "false", "Keep every link and its text in creel_links",
     .scope = CREEL__PER_CRAWL},
    {"warc", CREEL_SETTING_TEXT, NULL,
     "Folder in which to archive every request and response as WARC files",
     .scope = CREEL__PER_CRAWL, .form = CREEL__PATH},
    {"warc_max_size", CREEL_SETTING_SIZE, "1GB", "Size at which a new WARC file is begun",
     .scope = CREEL__PER_CRAWL, .check = &positive},
    {"warc_secrets", CREEL_SETTING_BOOL, "false",
     "Archive credentials, cookies and secrets as they were sent, instead of masking them",
     .scope = CREEL__PER_CRAWL},
    {0},
};

const creel_setting_row *const creel__engine_settings = CREEL__SETTINGS_IN(settings);
