#include "mail.h"

#include "base/memory.h"

#include <stdlib.h>

enum { OUT, IN };

/* Returns their length. Pinning memory is slow, so a channel grows by more than it must. */
static size_t list_parcels(Mail *mail, int side, const int64_t *bytes)
{
    const int ranks = mail->exchange->team->size;
    int64_t total = 0;

    mail->parcels = memory_resize(mail->parcels, (size_t)ranks, sizeof(Parcel));
    for (int rank = 0; rank < ranks; rank++) {
        mail->parcels[rank] = (Parcel){{total, bytes[rank]}, rank, 0};
        total += bytes[rank];
    }
    if (mail->channel[side] == NULL || (size_t)total > mail->room[side]) {
        channel_destroy(mail->channel[side]);
        mail->room[side] = (size_t)(total + total / 4);
        mail->channel[side] = channel_create(mail->exchange, mail->room[side]);
    }
    return (size_t)total;
}

Status mail_post(Mail *mail, void *outgoing, const int64_t *out_bytes, void *incoming,
                 const int64_t *in_bytes)
{
    /* The last delivery may still be reading a channel that is about to be replaced. */
    TRY(device_wait_for_stream(mail->exchange->device, STREAM_TRANSFER));

    const size_t arriving = list_parcels(mail, IN, in_bytes);
    TRY(channel_receive_parcels(mail->channel[IN], incoming, arriving, mail->parcels,
                                mail->exchange->team->size));

    const size_t leaving = list_parcels(mail, OUT, out_bytes);
    channel_load(mail->channel[OUT], outgoing, leaving);
    return STATUS_OK;
}

Status mail_send(Mail *mail)
{
    return channel_send_parcels(mail->channel[OUT], mail->parcels, mail->exchange->team->size);
}

void mail_finish(Mail *mail)
{
    channel_finish(mail->channel[IN]);
    channel_finish(mail->channel[OUT]);
}

void mail_destroy(Mail *mail)
{
    channel_destroy(mail->channel[OUT]);
    channel_destroy(mail->channel[IN]);
    free(mail->parcels);
}
