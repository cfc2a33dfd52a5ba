/* The least that can time an ONNX model with one input "x" of float32[1,16] and one output "y".
 * Prints the median call in nanoseconds and the peak memory in bytes. */
#include "host/clock.h"
#include "host/platform.h"
#include "stats/summary.h"

#include <dlfcn.h>
#include <onnxruntime_c_api.h>
#include <stdio.h>
#include <unistd.h>

enum {
    SAMPLES = 20000,
    CALLS_PER_SAMPLE = 10,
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

int main(int argc, char **argv)
{
    void *library = argc == 3 ? dlopen(argv[1], RTLD_NOW) : NULL;
    if (!library) {
        fputs("usage: bare_loop LIBRARY MODEL\n", stderr);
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
    double call_ns = median_call_ns(api, session, input);
    printf("%f %llu\n", call_ns, (unsigned long long)im_platform_memory_use(getpid()).peak_bytes);
    return 0;
}
