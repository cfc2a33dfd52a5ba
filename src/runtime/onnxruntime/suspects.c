#include "runtime/onnxruntime/suspects.h"

#include "base/str.h"

char *im_ort_spell(const char *key, const char *value)
{
    return im_str_equal(key, "threads")
             ? im_str_format("options.intra_op_num_threads = %s", value)
             : im_str_format("options.add_session_config_entry(\"%s\", \"%s\")", key, value);
}

static void add_levels(const json_t *params, im_suspects *suspects)
{
    static const char *const levels[][2] = {
        {"all", "ALL"}, {"extended", "EXTENDED"}, {"basic", "BASIC"}};
    for (size_t i = 0; i < IM_COUNT(levels); i++) {
        if (!im_str_equal(im_json_text(params, "graph_opt", "all"), levels[i][0])) {
            *IM_PUSH(suspects->items, suspects->count) = (im_suspect){
                "graph_opt", im_str_format("%s optimisations", levels[i][0]),
                im_str_format(
                    "options.graph_optimization_level = GraphOptimizationLevel.ORT_ENABLE_%s",
                    levels[i][1]),
                .params = json_pack("{ss}", "graph_opt", levels[i][0])};
        }
    }
}

void im_ort_add_suspects(const json_t *params, const json_t *sizes, im_suspects *suspects)
{
    add_levels(params, suspects);
    im_buffer setting = {0};
    const char *name = NULL;
    const json_t *size = NULL;
    json_object_foreach ((json_t *)sizes, name, size) {
        json_t *text = json_string(name);
        char *quoted = json_dumps(text, JSON_ENCODE_ANY);
        im_buffer_separate(&setting, "; ");
        im_buffer_printf(&setting, "options.add_free_dimension_override_by_name(%s, %lld)", quoted,
                         (long long)json_integer_value(size));
        free(quoted);
        json_decref(text);
    }
    if (setting.size) {
        *IM_PUSH(suspects->items, suspects->count) =
            (im_suspect){"fixed_dims", im_str_copy("fixed dimensions"), im_buffer_take(&setting),
                         .params = json_pack("{sO}", "fixed_dims", sizes)};
    }
}
