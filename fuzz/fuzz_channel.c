/* What a worker sends: a message, which may hold a signature, and then tensors. */
#include "fuzz.h"

#include "format/tensor/agreement.h"
#include "format/tensor/signature.h"
#include "measure/worker/channel.h"

#include <sys/socket.h>
#include <unistd.h>

static void receive(im_channel *channel)
{
    im_error err;
    json_t *message = NULL;
    im_signature signature = {0};
    im_tensors tensors = {0};
    im_channel_receive(channel, &message, &err);
    if (im_signature_from_json(message, &signature, &err)) {
        json_decref(im_signature_to_json(&signature));
    }
    if (im_channel_receive_tensors(channel, &tensors, &err)) {
        im_difference difference = {0};
        im_difference_add(&difference, &tensors, &tensors, 0, 0);
        im_tensors_first_nonfinite(&tensors);
    }
    im_tensors_free(&tensors);
    im_signature_free(&signature);
    json_decref(message);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM, 0, ends)) {
        abort();
    }
    /* What the socket cannot hold is left off. */
    (void)!send(ends[1], data, size, MSG_DONTWAIT);
    close(ends[1]);
    receive(&(im_channel){.socket = ends[0], .most_tensor_bytes = 1 << 20});
    close(ends[0]);
    return 0;
}
