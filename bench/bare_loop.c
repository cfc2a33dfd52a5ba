/* The least that can time an ONNX model with one input "x" of float32[1,16] and one output "y".
 * With "carried" or "shared", the model is a decoder that takes an id and then its cache, of
 * float32[1,1,N,1] each, and gives logits and then the cache; a call is one step.
 * Prints the median call in nanoseconds and the peak memory in bytes. */
#include "base/memory.h"
#include "host/clock.h"
#include "host/platform.h"
#include "stats/summary.h"

#include <dlfcn.h>
#include <onnxruntime_c_api.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum {
    SAMPLES = 20000,
    CALLS_PER_SAMPLE = 10,
    STEPS = 64,
    MOST_PORTS = 128,
};

static void must(const OrtApi *api, OrtStatus *status)
{
    if (status) {
        fprintf(stderr, "%s\n", api->GetErrorMessage(status));
        exit(1);
    }
}

static double median_call_ns(const OrtApi *api, OrtSession *session, const OrtValue *input)
{
    static double samples[SAMPLES];
    const char *input_name = "x";
    const char *output_name = "y";
    for (size_t i = 0; i < SAMPLES; i++) {
        int64_t start_ns = im_clock_ns();
        for (int call = 0; call < CALLS_PER_SAMPLE; call++) {
            OrtValue *output = NULL;
            must(api, api->Run(session, NULL, &input_name, &input, 1, &output_name, 1, &output));
            api->ReleaseValue(output);
        }
        samples[i] = (double)(im_clock_ns() - start_ns) / CALLS_PER_SAMPLE;
    }
    im_stats_sort(samples, SAMPLES);
    return samples[SAMPLES / 2];
}

typedef struct {
    size_t count;
    char *input_names[MOST_PORTS], *output_names[MOST_PORTS];
    OrtValue *first[MOST_PORTS], *inputs[MOST_PORTS], *outputs[MOST_PORTS];
    bool shared;
} decoder;

static void open_decoder(const OrtApi *api, OrtSession *session, decoder *d)
{
    OrtAllocator *allocator = NULL;
    int64_t *id = NULL;
    must(api, api->GetAllocatorWithDefaultOptions(&allocator));
    must(api, api->SessionGetInputCount(session, &d->count));
    d->count = IM_MIN(d->count, MOST_PORTS);
    for (size_t i = 0; i < d->count; i++) {
        const int64_t shape[] = {1, 1, d->shared ? STEPS : 0, 1};
        must(api, api->SessionGetInputName(session, i, allocator, &d->input_names[i]));
        must(api, api->SessionGetOutputName(session, i, allocator, &d->output_names[i]));
        must(api, api->CreateTensorAsOrtValue(allocator, shape, i ? 4 : 2,
                                              i ? ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT
                                                : ONNX_TENSOR_ELEMENT_DATA_TYPE_INT64,
                                              &d->first[i]));
    }
    must(api, api->GetTensorMutableData(d->first[0], (void **)&id));
    *id = 0;
}

/* Handing the cache on is left off the clock, in its favour. */
static double time_step(const OrtApi *api, OrtSession *session, decoder *d, bool first)
{
    for (size_t i = 0; i < d->count; i++) {
        bool carried = i && !d->shared;
        api->ReleaseValue(d->inputs[i] == d->first[i] ? NULL : d->inputs[i]);
        d->inputs[i] = carried && !first ? d->outputs[i] : d->first[i];
        api->ReleaseValue(!i || (carried && first) ? d->outputs[i] : NULL);
        d->outputs[i] = i && d->shared ? d->first[i] : NULL;
    }
    int64_t start_ns = im_clock_ns();
    must(api, api->Run(session, NULL, (const char *const *)d->input_names,
                       (const OrtValue *const *)d->inputs, d->count,
                       (const char *const *)d->output_names, d->count, d->outputs));
    return (double)(im_clock_ns() - start_ns);
}

static double median_step_ns(const OrtApi *api, OrtSession *session, bool shared)
{
    static double samples[SAMPLES];
    decoder d = {.shared = shared};
    open_decoder(api, session, &d);
    for (size_t i = 0; i < SAMPLES; i++) {
        samples[i] = time_step(api, session, &d, i % STEPS == 0);
    }
    return im_stats_median(samples, SAMPLES);
}

int main(int argc, char **argv)
{
    void *library = argc == 3 || argc == 4 ? dlopen(argv[1], RTLD_NOW) : NULL;
    if (!library) {
        fputs("usage: bare_loop LIBRARY MODEL [carried|shared]\n", stderr);
        return 2;
    }
    const OrtApi *api =
        ((const OrtApiBase *(*)(void))dlsym(library, "OrtGetApiBase"))()->GetApi(10);
    OrtEnv *env = NULL;
    OrtSessionOptions *options = NULL;
    OrtSession *session = NULL;
    OrtMemoryInfo *memory = NULL;
    OrtValue *input = NULL;
    float data[16] = {0};
    must(api, api->CreateEnv(ORT_LOGGING_LEVEL_ERROR, "bare", &env));
    must(api, api->CreateSessionOptions(&options));
    must(api, api->SetIntraOpNumThreads(options, 1));
    must(api, api->CreateSession(env, argv[2], options, &session));
    must(api, api->CreateCpuMemoryInfo(OrtArenaAllocator, OrtMemTypeDefault, &memory));
    must(api,
         api->CreateTensorWithDataAsOrtValue(memory, data, sizeof data, (const int64_t[]){1, 16}, 2,
                                             ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT, &input));
    double call_ns = argc == 4 ? median_step_ns(api, session, strcmp(argv[3], "shared") == 0)
                               : median_call_ns(api, session, input);
    printf("%f %llu\n", call_ns, (unsigned long long)im_platform_memory_use(getpid()).peak_bytes);
    return 0;
}
