#include "report/manifest/manifest.h"

#include "base/jsonprint.h"

static void format(const im_result *result, im_buffer *out)
{
    im_json_print(out, json_object_get(json_object_get(result->details, "pipeline"), "manifest"));
}

static const im_option_set options = {
    "Reports",
    (const im_option[]){
        {"export-manifest", "FILE", IM_OPTION_TEXT,
         .help = "save the manifest with the placement that each stage was given"},
        {0},
    },
};

const im_report im_manifest_report = {
    .options = &options, .command = "pipeline", .key = "export_manifest", .format = format};
