#include "format/hub/address.h"

#include "base/file.h"
#include "base/str.h"
#include "format/hub/http.h"
#include "format/hub/settings.h"

#include <string.h>
#include <strings.h>

static const char scheme[] = "hf://";
static const char *const kinds[] = {"models", "datasets", "spaces"};

/* What follows the prefix, in any letter case; NULL if the text does not start so. */
static const char *after(const char *text, const char *prefix)
{
    return strncasecmp(text, prefix, strlen(prefix)) == 0 ? text + strlen(prefix) : NULL;
}

/* The same for a prefix and a slash. */
static const char *below(const char *text, const char *prefix)
{
    const char *rest = after(text, prefix);
    return rest ? after(rest, "/") : NULL;
}

/* What follows the hub's own address in a link to it, or NULL. */
static const char *after_host(const char *url)
{
    static const char *const hosts[] = {"https://huggingface.co", "https://www.huggingface.co",
                                        "https://hf.co", "http://huggingface.co"};
    char *endpoint = im_hub_endpoint();
    const char *rest = below(url, endpoint);
    for (size_t i = 0; !rest && i < IM_COUNT(hosts); i++) {
        rest = below(url, hosts[i]);
        /* With no scheme, it could be the path of a mirrored file. */
        const char *bare = below(url, strstr(hosts[i], "//") + 2);
        rest = bare && !im_file_exists(url) ? bare : rest;
    }
    free(endpoint);
    return rest;
}

bool im_hub_is_url(const char *text)
{
    return after(text, scheme) || after_host(text);
}

bool im_hub_stays_inside(const char *path)
{
    char *framed = im_str_format("/%s/", path);
    bool inside = !strstr(framed, "//") && !strstr(framed, "/./") && !strstr(framed, "/../");
    free(framed);
    return inside && !strchr(path, '\\');
}

static bool check(const im_hub_address *address, im_error *err)
{
    const char *repo = address->repo;
    if (repo[strspn(repo, IM_LETTERS_AND_DIGITS "-_./")] || !im_hub_stays_inside(repo)
        || strchr(repo, '/') != strrchr(repo, '/') || strstr(repo, "--")) {
        return im_fail(err, "is not the name of a repository, which looks like org/name");
    }
    if (address->revision && !im_hub_stays_inside(address->revision)) {
        return im_fail(err, "\"%s\" is not a revision; give a branch, tag or commit",
                       address->revision);
    }
    return !*address->path || im_hub_stays_inside(address->path)
        || im_fail(err, "the path must stay inside the repository, with no . or .. in it");
}

static const char *take_kind(const char **rest)
{
    for (size_t i = 0; i < IM_COUNT(kinds); i++) {
        const char *next = below(*rest, kinds[i]);
        if (next) {
            *rest = next;
            return kinds[i];
        }
    }
    return kinds[0];
}

static char *take_repo(const char **rest)
{
    size_t length = strcspn(*rest, "/@");
    length += (*rest)[length] == '/' ? 1 + strcspn(*rest + length + 1, "/@") : 0;
    *rest += length;
    return im_str_copy_n(*rest - length, length);
}

/* One segment, but for the two kinds of revision whose slashes the hub leaves as they are. */
static char *take_revision(const char **rest)
{
    const char *last = after(*rest, "refs/pr/");
    last = last ? last : after(*rest, "refs/convert/");
    last = last ? last : *rest;
    const char *start = *rest;
    *rest = last + strcspn(last, "/");
    return im_http_unescape(start, (size_t)(*rest - start));
}

/* A link has a route, such as /blob/, where hf:// has its @. */
static bool take_route(const char **rest, im_error *err)
{
    static const char *const routes[] = {"/blob/", "/resolve/", "/tree/", "/raw/", "/blame/"};
    for (size_t i = 0; i < IM_COUNT(routes); i++) {
        if (after(*rest, routes[i])) {
            *rest += strlen(routes[i]);
            return true;
        }
    }
    return im_fail(err,
                   "is not the page of a repository, a folder or a file; copy the link of one");
}

bool im_hub_address_parse(const char *url, im_hub_address *address, im_error *err)
{
    const char *link = after_host(url);
    const char *body = link ? link : after(url, scheme);
    size_t length = !body ? 0 : link ? strcspn(body, "?#") : strlen(body);
    while (length && body[length - 1] == '/') {
        length--;
    }
    char *text = im_str_copy_n(length ? body : "", length);
    const char *rest = text;
    *address = (im_hub_address){.kind = take_kind(&rest)};
    address->repo = take_repo(&rest);
    bool revised = link ? *rest != '\0' : *rest == '@';
    bool ok = !(link && revised) || take_route(&rest, err);
    if (ok && revised) {
        rest += !link;
        address->revision = take_revision(&rest);
    }
    rest += *rest == '/';
    address->path = link ? im_http_unescape(rest, strlen(rest)) : im_str_copy(rest);
    free(text);
    return ok && check(address, err);
}

bool im_hub_address_make(const char *repo, const char *path, im_hub_address *address, im_error *err)
{
    *address = (im_hub_address){kinds[0], im_str_copy(repo), NULL, im_str_copy(path)};
    return check(address, err);
}

bool im_hub_address_split(const im_hub_address *address, im_hub_address *other)
{
    const char *mark = address->revision ? NULL : strrchr(address->path, '@');
    *other = (im_hub_address){0};
    if (!mark || mark == address->path) {
        return false;
    }
    *other = (im_hub_address){address->kind, im_str_copy(address->repo),
                              im_http_unescape(mark + 1, strlen(mark + 1)),
                              im_str_copy_n(address->path, (size_t)(mark - address->path))};
    return check(other, &(im_error){0});
}

char *im_hub_address_print(const im_hub_address *address, const char *path)
{
    im_buffer url = {0};
    bool plain = address->kind == kinds[0];
    im_buffer_printf(&url, "%s%s%s%s", scheme, plain ? "" : address->kind, plain ? "" : "/",
                     address->repo);
    const char *revision = address->revision ? address->revision : "main";
    /* With a revision before it, an @ in the path has only one reading. */
    if (!im_str_equal(revision, "main") || strchr(path, '@')) {
        im_buffer_putc(&url, '@');
        im_http_add_escaped(&url, revision, false);
    }
    im_buffer_printf(&url, "%s%s", *path ? "/" : "", path);
    return im_buffer_take(&url);
}

void im_hub_address_free(im_hub_address *address)
{
    free(address->repo);
    free(address->revision);
    free(address->path);
    *address = (im_hub_address){0};
}
