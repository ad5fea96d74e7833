#include "storage/redis/tls.h"

#include "net/trust.h"

#include <openssl/err.h>
#include <stdlib.h>

static void free_context(void *context)
{
    SSL_CTX_free(context);
}

static const char *first_reason(void)
{
    unsigned long error = ERR_peek_error();
    const char *reason = ERR_GET_LIB(error) == ERR_LIB_SYS ? strerror(ERR_GET_REASON(error))
                                                           : ERR_reason_error_string(error);

    ERR_clear_error();
    return reason ? reason : "an unknown error";
}

static const char *use_certificate(creel__arena *arena, const creel__redis_tls_files *files,
                                   SSL_CTX *context)
{
    const char *key = files->client_key ? files->client_key : files->client_cert;

    /* With no password at all, OpenSSL would ask for one on the terminal. */
    SSL_CTX_set_default_passwd_cb_userdata(
        context, creel__arena_strdup(arena, files->key_password ? files->key_password : ""));
    if (SSL_CTX_use_certificate_chain_file(context, files->client_cert) != 1)
        return creel__arena_printf(arena, "cannot use client_cert %s: %s", files->client_cert,
                                   first_reason());
    if (SSL_CTX_use_PrivateKey_file(context, key, SSL_FILETYPE_PEM) != 1)
        return creel__arena_printf(arena, "cannot use the key in %s: %s", key, first_reason());
    return NULL;
}

const char *creel__redis_tls_prepare(creel__arena *arena, const creel__redis_tls_files *files,
                                     SSL_CTX **context)
{
    char *error = NULL;
    X509_STORE *trust = creel__trust_load(files->ca_file, &error);

    if (!trust) {
        creel__arena_defer(arena, free, error);
        return error;
    }
    if (!(*context = SSL_CTX_new(TLS_client_method())))
        abort();
    creel__arena_defer(arena, free_context, *context);
    SSL_CTX_set_cert_store(*context, trust);
    SSL_CTX_set_verify(*context, SSL_VERIFY_PEER, NULL);
    SSL_CTX_set_min_proto_version(*context, TLS1_2_VERSION);
#ifdef SSL_OP_IGNORE_UNEXPECTED_EOF
    /* A reply says how long it is, so a server that was killed is just a closed connection. */
    SSL_CTX_set_options(*context, SSL_OP_IGNORE_UNEXPECTED_EOF);
#endif
    return files->client_cert ? use_certificate(arena, files, *context) : NULL;
}

SSL *creel__redis_tls_new(const creel__redis_address *address, int fd)
{
    SSL *session = SSL_new(address->tls);

    if (!session || !SSL_set_fd(session, fd))
        abort();
    if (!X509_VERIFY_PARAM_set1_ip_asc(SSL_get0_param(session), address->host)) {
        SSL_set1_host(session, address->host);
        SSL_set_tlsext_host_name(session, address->host);
    }
    SSL_set_connect_state(session);
    return session;
}

const char *creel__redis_tls_error(const SSL *session)
{
    long verdict = SSL_get_verify_result(session);
    const char *reason = first_reason();

    return verdict == X509_V_OK ? reason : X509_verify_cert_error_string(verdict);
}
