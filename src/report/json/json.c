#include "report/json/json.h"

#include "result/write.h"

static const im_option_set options = {
    "Reports",
    (const im_option[]){
        {"export-json", "FILE", IM_OPTION_TEXT,
         .help = "save the whole result, raw samples included; - is standard output"},
        {0},
    },
};

const im_report im_json_report = {
    .options = &options, .key = "export_json", .format = im_result_write};
