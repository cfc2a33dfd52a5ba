#include "base/sha256.h"

#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <openssl/evp.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum {
    DIGEST_BYTES = 32,
    CHUNK_BYTES = 1 << 18
};

static im_sha256 to_hex(const unsigned char *digest)
{
    im_sha256 hash = {0};
    for (size_t i = 0; i < DIGEST_BYTES; i++) {
        snprintf(&hash.hex[2 * i], 3, "%02x", digest[i]);
    }
    return hash;
}

im_sha256 im_sha256_bytes(im_bytes bytes)
{
    unsigned char digest[DIGEST_BYTES] = {0};
    EVP_Digest(bytes.data, bytes.size, digest, NULL, EVP_sha256(), NULL);
    return to_hex(digest);
}

static bool add_file(EVP_MD_CTX *context, const char *path, uint64_t *bytes, im_error *err)
{
    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (descriptor < 0) {
        return im_fail(err, "cannot read %s: %s", path, strerror(errno));
    }
    char *chunk = im_alloc(CHUNK_BYTES, 1);
    ssize_t size = 0;
    while ((size = read(descriptor, chunk, CHUNK_BYTES)) > 0) {
        EVP_DigestUpdate(context, chunk, (size_t)size);
        *bytes += (uint64_t)size;
    }
    bool ok = size == 0 || im_fail(err, "cannot read %s: %s", path, strerror(errno));
    free(chunk);
    close(descriptor);
    return ok;
}

static bool add_path(EVP_MD_CTX *context, const char *path, uint64_t *bytes, im_error *err)
{
    char **names = NULL;
    size_t count = 0;
    bool ok = im_file_is_folder(path) ? im_file_list(path, &names, &count, err)
                                      : add_file(context, path, bytes, err);
    for (size_t i = 0; i < count; i++) {
        char *inner = im_path_join(path, names[i]);
        ok = ok && add_path(context, inner, bytes, err);
        free(inner);
        free(names[i]);
    }
    free(names);
    return ok;
}

bool im_sha256_files(const char *const *paths, size_t count, im_sha256 *hash, uint64_t *bytes,
                     im_error *err)
{
    unsigned char digest[DIGEST_BYTES] = {0};
    EVP_MD_CTX *context = EVP_MD_CTX_new();
    bool ok = (context && EVP_DigestInit_ex(context, EVP_sha256(), NULL))
           || im_fail(err, "OpenSSL offers no SHA-256; check OPENSSL_CONF");
    *bytes = 0;
    for (size_t i = 0; ok && i < count; i++) {
        ok = add_path(context, paths[i], bytes, err);
    }
    if (ok) {
        EVP_DigestFinal_ex(context, digest, NULL);
        *hash = to_hex(digest);
    }
    EVP_MD_CTX_free(context);
    return ok;
}
