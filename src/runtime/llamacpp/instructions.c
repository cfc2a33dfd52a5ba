#include "runtime/llamacpp/instructions.h"

#include "base/str.h"

json_t *im_llama_instruction_sets(const im_llama_shim *shim)
{
    /* ggml lists these choices of the build among the instruction sets. */
    static const char *const others[] = {"LLAMAFILE", "OPENMP",     "REPACK",  "AARCH64_REPACK",
                                         "KLEIDIAI",  "ACCELERATE", "CPU_HBM", "SVE_CNT"};
    json_t *sets = json_array();
    for (size_t i = 0; shim->feature_at(i); i++) {
        bool is_set = true;
        for (size_t k = 0; k < IM_COUNT(others); k++) {
            is_set = is_set && !im_str_equal(shim->feature_at(i), others[k]);
        }
        if (is_set) {
            json_array_append_new(sets, im_json_from_text(shim->feature_at(i)));
        }
    }
    return sets;
}

const char *im_llama_unused_set(const json_t *sets, im_simd tier)
{
    static const char *const names[IM_SIMD_COUNT] = {
        [IM_SIMD_NEON] = "NEON", [IM_SIMD_AVX2] = "AVX2", [IM_SIMD_AVX512] = "AVX512"};
    for (size_t i = 0; i < json_array_size(sets); i++) {
        if (im_str_equal(json_string_value(json_array_get(sets, i)), names[tier])) {
            return NULL;
        }
    }
    return names[tier];
}
