#include "worker/serve.h"

int main(void)
{
    return im_worker_serve();
}
