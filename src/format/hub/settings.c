#include "format/hub/settings.h"

#include "base/environment.h"
#include "base/file.h"
#include "base/str.h"

#include <string.h>
#include <strings.h>

static bool is_on(const char *value)
{
    return value
        && (strcmp(value, "1") == 0 || strcasecmp(value, "on") == 0 || strcasecmp(value, "yes") == 0
            || strcasecmp(value, "true") == 0);
}

static char *expand_home(const char *path, const char *rest)
{
    const char *home = im_env("HOME", NULL);
    bool tilde = path[0] == '~' && (path[1] == '/' || !path[1]);
    return im_str_format("%s%s%s", tilde ? (home ? home : ".") : "", path + tilde, rest);
}

/* `setting` if there is one, else `name` in the client's home. */
static char *place_of(const char *setting, const char *name)
{
    if (setting) {
        return expand_home(setting, "");
    }
    const char *home = im_env("HF_HOME", NULL);
    const char *caches = im_env("XDG_CACHE_HOME", NULL);
    char *folder =
        home ? expand_home(home, "") : expand_home(caches ? caches : "~/.cache", "/huggingface");
    char *path = im_path_join(folder, name);
    free(folder);
    return path;
}

/* A header can be forged with a line end, so only the first word is taken. NULL if none. */
static char *first_word(im_bytes bytes)
{
    size_t start = 0;
    while (start < bytes.size && bytes.data[start] <= ' ') {
        start++;
    }
    size_t end = start;
    while (end < bytes.size && bytes.data[end] > ' ') {
        end++;
    }
    return end > start ? im_str_copy_n((const char *)bytes.data + start, end - start) : NULL;
}

char *im_hub_word_in_file(char *path)
{
    im_file file = {0};
    im_error ignored;
    char *word = im_file_map(path, &file, &ignored) ? first_word(file.bytes) : NULL;
    im_file_unmap(&file);
    free(path);
    return word;
}

char *im_hub_token(void)
{
    const char *given = im_env("HF_TOKEN", im_env("HUGGING_FACE_HUB_TOKEN", NULL));
    if (is_on(im_env("HF_HUB_DISABLE_IMPLICIT_TOKEN", NULL))) {
        return NULL;
    }
    return given ? first_word((im_bytes){(const uint8_t *)given, strlen(given)})
                 : im_hub_word_in_file(place_of(im_env("HF_TOKEN_PATH", NULL), "token"));
}

char *im_hub_endpoint(void)
{
    const char *endpoint = im_env("HF_ENDPOINT", "https://huggingface.co");
    return im_str_format("%s%.*s", strstr(endpoint, "://") ? "" : "https://",
                         (int)strlen(endpoint) - im_str_ends(endpoint, "/"), endpoint);
}

char *im_hub_cache_folder(void)
{
    return place_of(im_env("HF_HUB_CACHE", im_env("HUGGINGFACE_HUB_CACHE", NULL)), "hub");
}

bool im_hub_is_offline(void)
{
    return is_on(im_env("HF_HUB_OFFLINE", im_env("TRANSFORMERS_OFFLINE", NULL)));
}
