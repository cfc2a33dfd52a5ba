#include "engine/tokenizer/locate.h"

#include "base/environment.h"
#include "base/file.h"
#include "base/sha256.h"
#include "base/str.h"
#include "engine/tokenizer/encodings.h"
#include "format/hub/download.h"
#include "format/hub/hub.h"

#include <openssl/sha.h>

static char *cache_folder(void)
{
    const char *chosen = im_env("TIKTOKEN_CACHE_DIR", im_env("DATA_GYM_CACHE_DIR", NULL));
    const char *temporary = im_env("TMPDIR", im_env("TEMP", im_env("TMP", "/tmp")));
    return chosen ? im_str_copy(chosen) : im_path_join(temporary, "data-gym-cache");
}

/* tiktoken names a file by the SHA-1 of its URL. */
static char *cache_path(const char *url)
{
    uint8_t digest[SHA_DIGEST_LENGTH];
    im_buffer name = {0};
    SHA1((const uint8_t *)url, strlen(url), digest);
    for (size_t i = 0; i < sizeof digest; i++) {
        im_buffer_printf(&name, "%02x", digest[i]);
    }
    char *folder = cache_folder();
    char *path = im_path_join(folder, name.data);
    free(folder);
    im_buffer_free(&name);
    return path;
}

bool im_tokenizer_fetch_ranks(const char *url, const char *sha256, char **path, im_error *err)
{
    im_file file = {0};
    *path = cache_path(url);
    bool cached =
        im_file_map(*path, &file, err) && im_str_equal(im_sha256_bytes(file.bytes).hex, sha256);
    im_file_unmap(&file);
    if (cached || im_download(url, sha256, *path, err)) {
        return true;
    }
    im_error_write(err, "%s; or save that file as %s", err->message, *path);
    free(*path);
    *path = NULL;
    return false;
}

/* A rank file's first line is base64, a space and digits. */
static bool looks_like_ranks(im_bytes contents)
{
    char start[64] = {0};
    memcpy(start, contents.data, IM_MIN(contents.size, sizeof start - 1));
    size_t token =
        strspn(start, "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/=");
    return token && token % 4 == 0 && start[token] == ' '
        && strspn(start + token + 1, "0123456789");
}

static const char *encoding_in_name(const char *path)
{
    for (size_t i = 0; !im_str_ends(path, ".json") && i < im_encoding_count; i++) {
        if (strcasestr(im_path_name(path), im_encodings[i].name)) {
            return im_encodings[i].name;
        }
    }
    return NULL;
}

static bool identify(const char *path, const char **encoding, im_error *err)
{
    im_file file = {0};
    if (!im_file_map(path, &file, err)) {
        return false;
    }
    bool is_ranks = looks_like_ranks(file.bytes);
    im_sha256 hash = is_ranks ? im_sha256_bytes(file.bytes) : (im_sha256){""};
    im_file_unmap(&file);
    *encoding = encoding_in_name(path);
    const im_encoding *named = im_encoding_find(*encoding);
    for (size_t i = im_encoding_count;
         i-- > 0 && !(named && im_str_equal(named->sha256, hash.hex));) {
        *encoding =
            im_str_equal(im_encodings[i].sha256, hash.hex) ? im_encodings[i].name : *encoding;
    }
    return *encoding || !(is_ranks || im_str_ends(path, ".tiktoken"))
        || im_fail(err,
                   "%s: a rank file does not say how to split text, and this is none that "
                   "tiktoken publishes; use the model's tokenizer.json",
                   path);
}

static bool looks_like_path(const char *name)
{
    const char *slash = strchr(name, '/');
    return strchr("/.~", name[0]) || (slash && strchr(slash + 1, '/')) || im_str_ends(name, ".json")
        || im_str_ends(name, ".tiktoken");
}

static bool fetch_from_hub(const char *name, char **path, im_error *err)
{
    im_nearest nearest = {.typed = name};
    for (size_t i = 0; i < im_encoding_count; i++) {
        im_nearest_offer(&nearest, im_encodings[i].name);
    }
    if (im_hub_file(name, "tokenizer.json", path, err)) {
        return true;
    }
    return nearest.best ? im_fail(err, "%s is no file, encoding or hub model; did you mean %s?",
                                  name, nearest.best)
                        : im_error_context(err, "%s is no file or tiktoken encoding", name);
}

/* A repository stands for its tokenizer.json. */
static bool fetch_address(const char *url, char **path, im_error *err)
{
    im_hub_address address = {0};
    bool whole = im_hub_address_parse(url, &address, err) && !*address.path;
    char *file = whole ? im_hub_address_print(&address, "tokenizer.json") : im_str_copy(url);
    bool ok = im_hub_fetch(file, path, err);
    free(file);
    im_hub_address_free(&address);
    return ok;
}

bool im_tokenizer_locate(const char *name, im_tokenizer_file *file, im_error *err)
{
    const im_encoding *encoding = im_encoding_find(name);
    *file = (im_tokenizer_file){NULL, encoding ? encoding->name : NULL};
    if (encoding) {
        return im_tokenizer_fetch_ranks(encoding->url, encoding->sha256, &file->path, err);
    }
    if (!*name) {
        return im_fail(err, "the tokenizer's name is empty; give one such as gpt2, or a file");
    }
    if (im_hub_is_url(name)) {
        return fetch_address(name, &file->path, err);
    }
    if (!im_file_exists(name) && !looks_like_path(name)) {
        return fetch_from_hub(name, &file->path, err);
    }
    char *path = im_file_is_folder(name) ? im_path_join(name, "tokenizer.json") : im_str_copy(name);
    if (!identify(path, &file->encoding, err)) {
        free(path);
        return false;
    }
    file->path = path;
    return true;
}
