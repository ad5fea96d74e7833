/* trust.h: the certificate authorities that servers are checked against. */
#ifndef CREEL_NET_TRUST_H
#define CREEL_NET_TRUST_H

#include <openssl/x509_vfy.h>

/* From `ca_file`; if that is NULL, from SSL_CERT_FILE and SSL_CERT_DIR; if neither is set, the
 * system's. Any thread may use the store. On NULL, the caller frees `*error`. */
X509_STORE *creel__trust_load(const char *ca_file, char **error);

#endif
