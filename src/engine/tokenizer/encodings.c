#include "engine/tokenizer/encodings.h"

#include "base/str.h"

#define PUBLISHED(name) "https://openaipublic.blob.core.windows.net/encodings/" name ".tiktoken"
#define R50K "306cd27f03c1a714eca7108e03d66b7dc042abe8c258b44c199a7ed9838dd930"
#define P50K "94b5ca7dff4d00767bc256fdd1b27e5b17361d7b8a5f968547f9f23eb70d2069"
#define CL100K "223921b76ee99bde995b7ff738513eef100fb51d18c93597a113bcffe865b2a7"
#define O200K "446a9538cb6c348e3516120d7c08b09f57c36495e2acfffe59a5bf8b0cfb1a2d"

const im_encoding im_encodings[] = {
    {"r50k_base", PUBLISHED("r50k_base"), R50K, 50256, 50257, &im_pattern_gpt2},
    {"p50k_base", PUBLISHED("p50k_base"), P50K, 50280, 50281, &im_pattern_gpt2},
    {"p50k_edit", PUBLISHED("p50k_base"), P50K, 50280, 50284, &im_pattern_gpt2},
    {"cl100k_base", PUBLISHED("cl100k_base"), CL100K, 100256, 100277, &im_pattern_cl100k},
    {"o200k_base", PUBLISHED("o200k_base"), O200K, 199998, 200019, &im_pattern_o200k},
    {"o200k_harmony", PUBLISHED("o200k_base"), O200K, 199998, 201088, &im_pattern_o200k},
};
const size_t im_encoding_count = IM_COUNT(im_encodings);

const im_encoding *im_encoding_find(const char *name)
{
    for (size_t i = 0; i < im_encoding_count; i++) {
        if (im_str_equal(name, im_encodings[i].name)) {
            return &im_encodings[i];
        }
    }
    return NULL;
}
