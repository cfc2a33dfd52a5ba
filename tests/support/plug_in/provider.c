/* A plug-in execution provider for the tests. It runs on the CPU and takes only
 * Tanh nodes. With the option stall_ms, every other call sleeps that long. */
#include <math.h>
#include <onnxruntime_c_api.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define EXPORT __attribute__((visibility("default")))
#define TRY(call)                                                                                  \
    do {                                                                                           \
        OrtStatus *status = (call);                                                                \
        if (status) {                                                                              \
            return status;                                                                         \
        }                                                                                          \
    } while (0)

enum {
    API_VERSION = 23,
    MOST_NODES = 64,
    MOST_DIMS = 8,
};

static const OrtApi *api;
static long stall_ms;
static unsigned long calls;

static OrtStatus *compute(OrtNodeComputeInfo *info, void *state, OrtKernelContext *context)
{
    (void)info, (void)state;
    const OrtValue *input = NULL;
    OrtValue *output = NULL;
    OrtTensorTypeAndShapeInfo *shape = NULL;
    int64_t dims[MOST_DIMS];
    size_t rank = 0;
    size_t count = 0;
    const float *x = NULL;
    float *y = NULL;
    TRY(api->KernelContext_GetInput(context, 0, &input));
    TRY(api->GetTensorTypeAndShape(input, &shape));
    TRY(api->GetDimensionsCount(shape, &rank));
    TRY(api->GetDimensions(shape, dims, MOST_DIMS));
    TRY(api->GetTensorShapeElementCount(shape, &count));
    api->ReleaseTensorTypeAndShapeInfo(shape);
    TRY(api->KernelContext_GetOutput(context, 0, dims, rank, &output));
    TRY(api->GetTensorData(input, (const void **)&x));
    TRY(api->GetTensorMutableData(output, (void **)&y));
    for (size_t i = 0; i < count; i++) {
        y[i] = tanhf(x[i]);
    }
    if (stall_ms && calls++ % 2) {
        nanosleep(&(struct timespec){.tv_nsec = stall_ms * 1000000}, NULL);
    }
    return NULL;
}

static OrtStatus *create_state(OrtNodeComputeInfo *info, OrtNodeComputeContext *context,
                               void **state)
{
    (void)context;
    *state = info;
    return NULL;
}

static void release_state(OrtNodeComputeInfo *info, void *state)
{
    (void)info, (void)state;
}

static const char *provider_name(const OrtEp *provider)
{
    (void)provider;
    return "TanhExecutionProvider";
}

static OrtStatus *take_nodes(OrtEp *provider, const OrtGraph *graph, OrtEpGraphSupportInfo *taken)
{
    (void)provider;
    const OrtNode *nodes[MOST_NODES];
    size_t count = 0;
    TRY(api->Graph_GetNumNodes(graph, &count));
    TRY(api->Graph_GetNodes(graph, nodes, MOST_NODES));
    for (size_t i = 0; i < count; i++) {
        const char *type = NULL;
        TRY(api->Node_GetOperatorType(nodes[i], &type));
        if (strcmp(type, "Tanh") == 0) {
            TRY(api->GetEpApi()->EpGraphSupportInfo_AddNodesToFuse(taken, &nodes[i], 1, NULL));
        }
    }
    return NULL;
}

static OrtStatus *compile(OrtEp *provider, const OrtGraph **graphs, const OrtNode **fused,
                          size_t count, OrtNodeComputeInfo **infos, OrtNode **context_nodes)
{
    static OrtNodeComputeInfo info = {API_VERSION, create_state, compute, release_state};
    (void)provider, (void)graphs, (void)fused, (void)context_nodes;
    for (size_t i = 0; i < count; i++) {
        infos[i] = &info;
    }
    return NULL;
}

static void release_infos(OrtEp *provider, OrtNodeComputeInfo **infos, size_t count)
{
    (void)provider, (void)infos, (void)count;
}

static const char *factory_text(const OrtEpFactory *factory)
{
    (void)factory;
    return provider_name(NULL);
}

static const char *factory_version(const OrtEpFactory *factory)
{
    (void)factory;
    return "1.0.0";
}

static uint32_t factory_vendor(const OrtEpFactory *factory)
{
    (void)factory;
    return 0;
}

static OrtStatus *offer_devices(OrtEpFactory *factory, const OrtHardwareDevice *const *hardware,
                                size_t count, OrtEpDevice **devices, size_t most, size_t *offered)
{
    *offered = 0;
    for (size_t i = 0; i < count && *offered < most; i++) {
        if (api->HardwareDevice_Type(hardware[i]) == OrtHardwareDeviceType_CPU) {
            TRY(api->GetEpApi()->CreateEpDevice(factory, hardware[i], NULL, NULL,
                                                &devices[(*offered)++]));
        }
    }
    return NULL;
}

static OrtStatus *create_provider(OrtEpFactory *factory, const OrtHardwareDevice *const *hardware,
                                  const OrtKeyValuePairs *const *metadata, size_t count,
                                  const OrtSessionOptions *options, const OrtLogger *logger,
                                  OrtEp **provider)
{
    static const char key[] = "ep.tanhexecutionprovider.stall_ms";
    static OrtEp only = {API_VERSION, provider_name, take_nodes, compile,
                         .ReleaseNodeComputeInfos = release_infos};
    (void)factory, (void)hardware, (void)metadata, (void)count, (void)logger;
    char value[32] = "0";
    int present = 0;
    TRY(api->HasSessionConfigEntry(options, key, &present));
    if (present) {
        TRY(api->GetSessionConfigEntry(options, key, value, &(size_t){sizeof value}));
    }
    char *end = NULL;
    stall_ms = strtol(value, &end, 10);
    *provider = &only;
    return *end ? api->CreateStatus(ORT_INVALID_ARGUMENT, "stall_ms is not a number") : NULL;
}

static void release_provider(OrtEpFactory *factory, OrtEp *provider)
{
    (void)factory, (void)provider;
}

static OrtStatus *no_transfer(OrtEpFactory *factory, OrtDataTransferImpl **transfer)
{
    (void)factory;
    *transfer = NULL;
    return NULL;
}

static bool no_streams(const OrtEpFactory *factory)
{
    (void)factory;
    return false;
}

EXPORT OrtStatus *CreateEpFactories(const char *name, const OrtApiBase *base,
                                    const OrtLogger *logger, OrtEpFactory **factories, size_t most,
                                    size_t *count);
EXPORT OrtStatus *ReleaseEpFactory(OrtEpFactory *factory);

OrtStatus *CreateEpFactories(const char *name, const OrtApiBase *base, const OrtLogger *logger,
                             OrtEpFactory **factories, size_t most, size_t *count)
{
    static OrtEpFactory factory = {
        .ort_version_supported = API_VERSION,
        .GetName = factory_text,
        .GetVendor = factory_text,
        .GetVendorId = factory_vendor,
        .GetVersion = factory_version,
        .GetSupportedDevices = offer_devices,
        .CreateEp = create_provider,
        .ReleaseEp = release_provider,
        .CreateDataTransfer = no_transfer,
        .IsStreamAware = no_streams,
    };
    (void)name, (void)logger, (void)most;
    api = base->GetApi(API_VERSION);
    factories[0] = &factory;
    *count = 1;
    return NULL;
}

OrtStatus *ReleaseEpFactory(OrtEpFactory *factory)
{
    (void)factory;
    return NULL;
}
