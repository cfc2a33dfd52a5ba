#include "format/hub/download.h"

#include "base/file.h"
#include "base/sha256.h"

#include <errno.h>
#include <fcntl.h>
#include <openssl/evp.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

enum {
    SHA1_BYTES = 20,
    SHA256_BYTES = 32,
};

static bool has_sha1(const char *prefix, size_t prefix_bytes, im_bytes bytes, const char *hash)
{
    uint8_t digest[EVP_MAX_MD_SIZE] = {0};
    char hex[2 * SHA1_BYTES + 1];
    EVP_MD_CTX *context = EVP_MD_CTX_new();
    bool ok = context && EVP_DigestInit(context, EVP_sha1())
           && EVP_DigestUpdate(context, prefix, prefix_bytes)
           && EVP_DigestUpdate(context, bytes.data, bytes.size)
           && EVP_DigestFinal(context, digest, NULL);
    EVP_MD_CTX_free(context);
    for (size_t i = 0; i < SHA1_BYTES; i++) {
        snprintf(hex + 2 * i, 3, "%02x", digest[i]);
    }
    return ok && strcasecmp(hex, hash) == 0;
}

static bool has_hash(im_bytes bytes, const char *hash)
{
    if (strlen(hash) == 2 * SHA256_BYTES) {
        return strcasecmp(im_sha256_bytes(bytes).hex, hash) == 0;
    }
    char git_header[32];
    int length = snprintf(git_header, sizeof git_header, "blob %zu", bytes.size);
    /* Some mirrors give the SHA-1 of the content alone. */
    return strlen(hash) != 2 * SHA1_BYTES || has_sha1(git_header, (size_t)length + 1, bytes, hash)
        || has_sha1("", 0, bytes, hash);
}

/* The download has no name until it is checked, so that not even a kill leaves half of it. */
static bool open_nameless(const char *path, int *descriptor, im_error *err)
{
    char *folder = im_path_folder(path);
    char *draft = im_path_join(folder, ".infermeter-XXXXXX");
    bool ok = im_file_make_folders(folder, err);
    *descriptor = ok ? mkostemp(draft, O_CLOEXEC) : -1;
    if (*descriptor >= 0) {
        unlink(draft);
    } else if (ok) {
        ok = im_fail(err, "cannot write in %s: %s; choose another cache", folder, strerror(errno));
    }
    free(draft);
    free(folder);
    return ok;
}

static bool write_undisturbed(const char *path, im_bytes bytes, im_error *err)
{
    sigset_t held;
    sigset_t before;
    sigemptyset(&held);
    sigaddset(&held, SIGINT);
    sigaddset(&held, SIGTERM);
    sigaddset(&held, SIGHUP);
    pthread_sigmask(SIG_BLOCK, &held, &before);
    bool ok = im_file_write(path, bytes, err);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return ok;
}

bool im_download_request(const im_http_request *request, const char *hash, const char *path,
                         im_error *err)
{
    int descriptor = -1;
    im_file file = {0};
    bool ok = open_nameless(path, &descriptor, err) && im_http_get(request, descriptor, err)
           && im_file_map_descriptor(descriptor, &file, err)
           && (has_hash(file.bytes, hash)
               || im_fail(err, "what arrived does not have the hash %s; try again", hash))
           && write_undisturbed(path, file.bytes, err);
    im_file_unmap(&file);
    if (descriptor >= 0) {
        close(descriptor);
    }
    return ok;
}

bool im_download(const char *url, const char *sha256, const char *path, im_error *err)
{
    im_http_request request = {.url = url, .label = im_path_name(url)};
    return im_download_request(&request, sha256, path, err)
        || im_error_context(err, "downloading %s", url);
}
