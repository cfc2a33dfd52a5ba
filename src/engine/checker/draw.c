#include "engine/checker/draw.h"

#include "host/parallel.h"

#include <math.h>
#include <openssl/evp.h>
#include <openssl/rand.h>
#include <stdatomic.h>
#include <string.h>

enum {
    BLOCK = 4096,
    PIECE = 64 * BLOCK,
};

/* The values are a cipher's stream. A kernel could recover a plain generator's state from the first
 * few, and compute the rest faster than memory delivers them. */
typedef struct {
    const im_operand *operand;
    uint8_t *data;
    uint8_t key[16];
    atomic_bool failed;
} drawing;

typedef struct {
    uint64_t *words;
    uint64_t poison;
} poisoning;

static void scale_floats(float *restrict values, const uint32_t *restrict bits, float low,
                         float span)
{
    for (size_t i = 0; i < BLOCK; i++) {
        values[i] = low + span * ((float)(int32_t)(bits[i] >> 8) * 0x1p-24F);
    }
}

static void place(const drawing *d, const uint32_t *bits, size_t first, size_t count)
{
    const im_operand *operand = d->operand;
    double span = operand->high - operand->low;
    if (operand->dtype == IM_FLOAT32 && isfinite((float)span)) {
        float last[BLOCK];
        float *values = (float *)d->data + first;
        scale_floats(count == BLOCK ? values : last, bits, (float)operand->low, (float)span);
        memcpy(values, last, count == BLOCK ? 0 : count * sizeof *last);
        return;
    }
    bool whole = im_dtype_is_integer(operand->dtype);
    for (size_t i = 0; i < count; i++) {
        double value = operand->low + span * (bits[i] * 0x1p-32);
        im_dtype_set(operand->dtype, d->data, first + i, whole ? floor(value) : value);
    }
}

static void draw_piece(void *context, size_t first, size_t count)
{
    static const uint8_t zeros[BLOCK * sizeof(uint32_t)];
    drawing *d = context;
    /* The cipher counts in the second half. */
    const uint64_t start[2] = {first, 0};
    EVP_CIPHER_CTX *cipher = EVP_CIPHER_CTX_new();
    bool ok = cipher
           && EVP_EncryptInit_ex(cipher, EVP_aes_128_ctr(), NULL, d->key, (const uint8_t *)start);
    for (size_t done = 0; ok && done < count; done += BLOCK) {
        uint32_t bits[BLOCK];
        ok = EVP_EncryptUpdate(cipher, (uint8_t *)bits, &(int){0}, zeros, sizeof zeros);
        if (ok) {
            place(d, bits, first + done, IM_MIN(BLOCK, count - done));
        }
    }
    EVP_CIPHER_CTX_free(cipher);
    if (!ok) {
        d->failed = true;
    }
}

static bool draw(const im_trial *trial, const im_operand *operand)
{
    drawing d = {.operand = operand, .data = trial->inputs + operand->offset};
    if (RAND_bytes(d.key, sizeof d.key) != 1) {
        return false;
    }
    im_parallel(trial->threads, im_shape_count(&operand->shape), PIECE, draw_piece, &d);
    return !d.failed;
}

static void poison_piece(void *context, size_t first, size_t count)
{
    const poisoning *p = context;
    uint64_t poison = p->poison;
    uint64_t *words = p->words + first;
    for (size_t i = 0; i < count; i += 8) {
        for (size_t j = 0; j < 8; j++) {
            words[i + j] = poison;
        }
    }
}

bool im_trial_draw(im_trial *trial, im_error *err)
{
    const im_layout *layout = trial->layout;
    bool ok = RAND_bytes((uint8_t *)&trial->poison, sizeof trial->poison) == 1;
    for (size_t i = 0; ok && i < layout->input_count; i++) {
        ok = draw(trial, &layout->operands[i]);
    }
    /* Read as any floating type, it is a NaN. */
    trial->poison = trial->poison | 0x7FF17F817F817F81U;
    poisoning p = {(uint64_t *)(trial->outputs + IM_GUARD_BYTES), trial->poison};
    im_parallel(trial->threads, (layout->output_bytes - IM_GUARD_BYTES) / sizeof *p.words, PIECE,
                poison_piece, &p);
    return ok || im_fail(err, "OpenSSL gives no random numbers; check its configuration");
}
