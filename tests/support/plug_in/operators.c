/* A library of one custom operator for ONNX Runtime: local.Triple, on floats. */
#include <onnxruntime_c_api.h>

#include <stdlib.h>

enum {
    API_VERSION = 10
};

static void *create(const OrtCustomOp *op, const OrtApi *api, const OrtKernelInfo *info)
{
    (void)op, (void)info;
    return (void *)api;
}

static void destroy(void *kernel)
{
    (void)kernel;
}

static const char *name_of(const OrtCustomOp *op)
{
    (void)op;
    return "Triple";
}

static const char *on_cpu(const OrtCustomOp *op)
{
    (void)op;
    return NULL;
}

static size_t just_one(const OrtCustomOp *op)
{
    (void)op;
    return 1;
}

static ONNXTensorElementDataType of_floats(const OrtCustomOp *op, size_t index)
{
    (void)op, (void)index;
    return ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT;
}

static OrtCustomOpInputOutputCharacteristic required(const OrtCustomOp *op, size_t index)
{
    (void)op, (void)index;
    return INPUT_OUTPUT_REQUIRED;
}

static void compute(void *kernel, OrtKernelContext *context)
{
    const OrtApi *api = kernel;
    const OrtValue *input = NULL;
    OrtValue *output = NULL;
    OrtTensorTypeAndShapeInfo *info = NULL;
    int64_t dims[2] = {0};
    float *x = NULL;
    float *y = NULL;
    if (api->KernelContext_GetInput(context, 0, &input) || api->GetTensorTypeAndShape(input, &info)
        || api->GetDimensions(info, dims, 2)
        || api->KernelContext_GetOutput(context, 0, dims, 2, &output)
        || api->GetTensorMutableData((OrtValue *)input, (void **)&x)
        || api->GetTensorMutableData(output, (void **)&y)) {
        abort();
    }
    for (int64_t i = 0; i < dims[0] * dims[1]; i++) {
        y[i] = 3 * x[i];
    }
    api->ReleaseTensorTypeAndShapeInfo(info);
}

static const OrtCustomOp triple = {
    .version = API_VERSION,
    .CreateKernel = create,
    .GetName = name_of,
    .GetExecutionProviderType = on_cpu,
    .GetInputType = of_floats,
    .GetInputTypeCount = just_one,
    .GetOutputType = of_floats,
    .GetOutputTypeCount = just_one,
    .KernelCompute = compute,
    .KernelDestroy = destroy,
    .GetInputCharacteristic = required,
    .GetOutputCharacteristic = required,
};

__attribute__((visibility("default"))) OrtStatus *RegisterCustomOps(OrtSessionOptions *options,
                                                                    const OrtApiBase *base);

OrtStatus *RegisterCustomOps(OrtSessionOptions *options, const OrtApiBase *base)
{
    const OrtApi *api = base->GetApi(API_VERSION);
    OrtCustomOpDomain *domain = NULL;
    OrtStatus *status = api->CreateCustomOpDomain("local", &domain);
    status = status ? status : api->CustomOpDomain_Add(domain, &triple);
    return status ? status : api->AddCustomOpDomain(options, domain);
}
