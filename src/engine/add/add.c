#include "engine/add/add.h"

#include "base/memory.h"
#include "host/parallel.h"

#if defined(__x86_64__)
#include <immintrin.h>
#elif defined(__aarch64__)
#include <arm_neon.h>
#endif

enum {
    LINE = 16, /* the floats in a cache line */
    PIECE = 1 << 18,
    /* An ordinary store first reads the line that it replaces, which is a quarter of all traffic.
     * A streaming store does not, but bypasses the cache, so it pays only for an output that would
     * not stay there. */
    STREAM_FROM = 1 << 21,
};

/* Adds whole cache lines, to an output that starts on one. */
typedef void line_adder(const float *x, const float *y, float *out, size_t n, bool stream);

typedef struct {
    const float *x;
    const float *y;
    float *out;
    line_adder *add;
    bool stream;
} task;

void im_add_plain(const float *x, const float *y, float *out, size_t n)
{
    for (size_t i = 0; i < n; i++) {
        out[i] = x[i] + y[i];
    }
}

static void add_portable(const float *restrict x, const float *restrict y, float *restrict out,
                         size_t n, bool stream)
{
    (void)stream;
    for (size_t i = 0; i < n; i += LINE) {
        for (size_t j = 0; j < LINE; j++) {
            out[i + j] = x[i + j] + y[i + j];
        }
    }
}

#if defined(__x86_64__)
__attribute__((target("avx2"))) static void add_avx2(const float *x, const float *y, float *out,
                                                     size_t n, bool stream)
{
    for (size_t i = 0; i < n; i += LINE) {
        __m256 low = _mm256_add_ps(_mm256_loadu_ps(x + i), _mm256_loadu_ps(y + i));
        __m256 high = _mm256_add_ps(_mm256_loadu_ps(x + i + 8), _mm256_loadu_ps(y + i + 8));
        if (stream) {
            _mm256_stream_ps(out + i, low);
            _mm256_stream_ps(out + i + 8, high);
        } else {
            _mm256_store_ps(out + i, low);
            _mm256_store_ps(out + i + 8, high);
        }
    }
    _mm_sfence();
}

__attribute__((target("avx512f"))) static void add_avx512(const float *x, const float *y,
                                                          float *out, size_t n, bool stream)
{
    for (size_t i = 0; i < n; i += LINE) {
        __m512 sum = _mm512_add_ps(_mm512_loadu_ps(x + i), _mm512_loadu_ps(y + i));
        if (stream) {
            _mm512_stream_ps(out + i, sum);
        } else {
            _mm512_store_ps(out + i, sum);
        }
    }
    _mm_sfence();
}
#elif defined(__aarch64__)
static void add_neon(const float *x, const float *y, float *out, size_t n, bool stream)
{
    for (size_t i = 0; i < n; i += 8) {
        float32x4_t low = vaddq_f32(vld1q_f32(x + i), vld1q_f32(y + i));
        float32x4_t high = vaddq_f32(vld1q_f32(x + i + 4), vld1q_f32(y + i + 4));
        if (stream) {
            __asm__ volatile("stnp %q0, %q1, [%2]"
                             :
                             : "w"(low), "w"(high), "r"(out + i)
                             : "memory");
        } else {
            vst1q_f32(out + i, low);
            vst1q_f32(out + i + 4, high);
        }
    }
}
#endif

static line_adder *adder_for(im_simd tier)
{
    line_adder *const adders[IM_SIMD_COUNT] = {
        [IM_SIMD_PORTABLE] = add_portable,
#if defined(__x86_64__)
        [IM_SIMD_AVX2] = add_avx2,
        [IM_SIMD_AVX512] = add_avx512,
#elif defined(__aarch64__)
        [IM_SIMD_NEON] = add_neon,
#endif
    };
    return adders[tier] ? adders[tier] : add_portable;
}

static void add_piece(void *context, size_t first, size_t count)
{
    const task *t = context;
    t->add(t->x + first, t->y + first, t->out + first, count, t->stream);
}

void im_add_tuned(const float *x, const float *y, float *out, size_t n, size_t threads,
                  im_simd tier)
{
    size_t head = IM_MIN(n, -((uintptr_t)out / sizeof *out) % LINE);
    size_t body = (n - head) / LINE * LINE;
    size_t tail = head + body;
    task t = {x + head, y + head, out + head, adder_for(tier), n >= STREAM_FROM};
    im_add_plain(x, y, out, head);
    im_parallel(threads, body, PIECE, add_piece, &t);
    im_add_plain(x + tail, y + tail, out + tail, n - tail);
}
