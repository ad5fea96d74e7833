#include "net/trust.h"

#include "base/memory.h"

#include <curl/curl.h>
#include <openssl/err.h>
#include <stdlib.h>

static const char *variable(const char *name)
{
    const char *value = getenv(name);

    return value && *value ? value : NULL;
}

X509_STORE *creel__trust_load(const char *ca_file, char **error)
{
    const char *file = ca_file ? ca_file : variable("SSL_CERT_FILE");
    const char *folders = ca_file ? NULL : variable("SSL_CERT_DIR");
    const char *source = ca_file ? "ca_file" : file ? "SSL_CERT_FILE" : "the system's bundle";
    X509_STORE *store = X509_STORE_new();

    if (!store)
        abort();
    if (!file && !folders && !(file = curl_version_info(CURLVERSION_NOW)->cainfo))
        X509_STORE_set_default_paths(store);
    /* As in libcurl, an intermediate authority may be trusted without its root. */
    X509_STORE_set_flags(store, X509_V_FLAG_TRUSTED_FIRST | X509_V_FLAG_PARTIAL_CHAIN);
    if (folders)
        X509_STORE_load_locations(store, NULL, folders);
    if (file && !X509_STORE_load_locations(store, file, NULL)) {
        *error = creel__asprintf("no certificate could be read from %s (%s)", file, source);
        X509_STORE_free(store);
        store = NULL;
    }
    ERR_clear_error();
    return store;
}
