#include "server/replication/replica_message.h"

#include <stdlib.h>

tc_status tc_blob_new(tc_bytes bytes, tc_blob **blob)
{
    *blob = malloc(sizeof **blob + bytes.len);
    if (*blob == NULL) {
        return TC_NO_MEMORY();
    }
    atomic_init(&(*blob)->references, 1);
    (*blob)->len = bytes.len;
    if (bytes.len > 0) {
        memcpy((*blob)->data, bytes.data, bytes.len);
    }
    return TC_OK;
}

tc_blob *tc_blob_retain(tc_blob *blob)
{
    if (blob != NULL) {
        blob->references++;
    }
    return blob;
}

void tc_blob_release(tc_blob *blob)
{
    if (blob != NULL && --blob->references == 0) {
        free(blob);
    }
}

void tc_replica_message_retain(const tc_replica_message *message)
{
    for (size_t i = 0; i < message->entry_count; i++) {
        tc_blob_retain(message->entries[i].batch);
    }
    tc_blob_retain(message->chunk);
}

void tc_replica_message_release(const tc_replica_message *message)
{
    for (size_t i = 0; i < message->entry_count; i++) {
        tc_blob_release(message->entries[i].batch);
    }
    tc_blob_release(message->chunk);
}
