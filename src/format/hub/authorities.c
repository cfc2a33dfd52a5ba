#include "format/hub/authorities.h"

#include "base/environment.h"
#include "base/file.h"
#include "base/str.h"
#include "host/installation.h"

char *im_authorities_file(const char *built_in)
{
    static const char *const of_systems[] = {
        "/etc/ssl/certs/ca-certificates.crt", /* Debian, Arch, Alpine */
        "/etc/pki/tls/certs/ca-bundle.crt",   /* Fedora, RHEL */
        "/etc/ssl/ca-bundle.pem",             /* SUSE */
        "/etc/ssl/cert.pem",                  /* macOS */
    };
    const char *named =
        im_env("SSL_CERT_FILE", im_env("CURL_CA_BUNDLE", im_env("REQUESTS_CA_BUNDLE", NULL)));
    if (named || !built_in || im_file_exists(built_in)) {
        return im_str_copy(named);
    }
    for (size_t i = 0; i < IM_COUNT(of_systems); i++) {
        if (im_file_exists(of_systems[i])) {
            return im_str_copy(of_systems[i]);
        }
    }
    return im_installation_find("cacert.pem");
}
