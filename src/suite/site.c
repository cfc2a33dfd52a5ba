#include "suite/site.h"

#include "base/str.h"

#include <string.h>

#define SSH "ssh://"
#define SLURM "slurm"

const im_option_set im_site_options = {
    "Other machines",
    (const im_option[]){
        {"on", "LIST", IM_OPTION_TEXT, IM_OPTION_LIST,
         .help = "measure on each of these: ssh://[USER@]HOST[:PORT], slurm[:PARTITION] or local"},
        {0},
    },
};

const char *im_site_partition(const im_site *site)
{
    return im_str_starts(site->name, SLURM ":") ? site->name + strlen(SLURM ":") : NULL;
}

/* ssh puts the names of a host and a user into a ProxyCommand as they are. */
static bool is_host(const char *text)
{
    static const char plain[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._-@:[]";
    return *text && *text != '-' && !strstr(text, "@-") && !text[strspn(text, plain)];
}

/* In ssh://a,b the second is a host too. */
static bool parse(const char *text, bool follows_host, im_site *site, im_error *err)
{
    bool is_slurm =
        im_str_equal(text, SLURM) || (im_str_starts(text, SLURM ":") && text[strlen(SLURM ":")]);
    if (is_slurm || im_str_equal(text, "local")) {
        *site = (im_site){is_slurm ? IM_SITE_SLURM : IM_SITE_LOCAL, im_str_copy(text)};
        return true;
    }
    const char *host = im_str_starts(text, SSH) ? text + strlen(SSH) : follows_host ? text : "";
    *site = (im_site){IM_SITE_SSH, im_str_format(SSH "%s", host)};
    return is_host(host)
        || im_fail(err,
                   "--on: \"%s\" is no place to run; write ssh://[USER@]HOST[:PORT], "
                   "slurm[:PARTITION] or local",
                   text);
}

bool im_sites_from_spec(const im_spec *spec, im_site **sites, size_t *count, im_error *err)
{
    const json_t *texts = json_object_get(spec->values, "on");
    if (!texts) {
        *IM_PUSH(*sites, *count) = (im_site){IM_SITE_LOCAL, im_str_copy("local")};
    }
    json_t *seen = json_object();
    bool ok = true;
    for (size_t i = 0; ok && i < json_array_size(texts); i++) {
        const char *text = json_string_value(json_array_get(texts, i));
        bool follows_host = i && (*sites)[i - 1].kind == IM_SITE_SSH;
        im_site *site = IM_PUSH(*sites, *count);
        ok = parse(text, follows_host, site, err)
          && (!json_object_get(seen, site->name)
              || im_fail(err, "--on names %s twice; leave one out", site->name));
        json_object_set_new(seen, site->name, json_true());
    }
    json_decref(seen);
    return ok;
}
