/* Messages of changing lengths between the devices of all ranks. */
#pragma once

#include "parallel/exchange.h"

typedef struct {
    const Exchange *exchange;
    Channel *channel[2]; /* out, and in */
    size_t room[2];
    Parcel *parcels;
} Mail;

/* Each side has the bytes for or from each rank, one after another in its buffer. Work may be
 * queued between these three calls. */
Status mail_post(Mail *mail, void *outgoing, const int64_t *out_bytes, void *incoming,
                 const int64_t *in_bytes);
Status mail_send(Mail *mail);
void mail_finish(Mail *mail);

void mail_destroy(Mail *mail);
