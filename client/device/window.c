/* window: turns the open window into its frame (client/core/stream/frame.h), all in one buffer.
 *
 * The steps are kept out of line, so that their stack frames do not add up. */
#include "client/core/values/codec.h"
#include "client/core/values/fields.h"
#include "client/device/state.h"
#include "crypto/secret/heac.h"
#include "crypto/secret/seal.h"

#define STEP __attribute__((noinline)) static

static tc_buf room_at(uint8_t *data, size_t capacity)
{
    return (tc_buf){data, 0, .capacity = capacity};
}

/* Seals all of the buffer from `start` on, where it lies. */
static tc_bytes seal_in_place(const tc_block *key, tc_bytes context, size_t start, tc_buf *buf)
{
    tc_bytes plain = tc_bytes_at(buf->data + start, buf->len - start);
    buf->len = start;
    TC_ASSERT(tc_seal(key, 0, context, plain, buf) == TC_OK);
    return tc_bytes_at(plain.data, buf->len - start);
}

STEP void put_column(const tc_device *device, uint32_t column, const tc_pads *pads, uint8_t *digest,
                     tc_buf *summary)
{
    tc_aggregate aggregate;
    tc_heac_vector z, mask, plain;
    tc_totals_of(device, column, &aggregate);
    tc_fields_write_summary(&aggregate, TC_USUAL_PARTS, summary);
    tc_fields_write_digest(&aggregate, TC_USUAL_PARTS, plain.at);
    memcpy(z.at, device->multipliers + column * TC_FRAME_ELEMENTS, TC_FRAME_COLUMN_DIGEST_BYTES);
    memcpy(mask.at, pads->masks + column * TC_FRAME_ELEMENTS, TC_FRAME_COLUMN_DIGEST_BYTES);
    tc_heac_encrypt(&(tc_heac_shape){column, 1, TC_FRAME_ELEMENTS}, &z, &mask, &plain, digest);
    tc_wipe(z.at, TC_FRAME_COLUMN_DIGEST_BYTES);
    tc_wipe(mask.at, TC_FRAME_COLUMN_DIGEST_BYTES);
}

void tc_window_encode(tc_device *device, tc_buf *out)
{
    int64_t *scratch = device->times;
    tc_buf_u8(out, TC_CODEC_FORMAT);
    for (size_t column = 0; column < device->image.columns; column++) {
        int decimals = device->image.decimals[column];
        tc_codec_put_times(column, column == 0 ? device->times : NULL, device->rows, out);
        for (size_t row = 0; row < device->rows; row++) {
            scratch[row] = device->numbers[column * device->max_rows + row];
        }
        tc_codec_put_numbers(decimals, decimals == 0, scratch, device->rows, out);
    }
}

STEP tc_hash put_chunk(tc_device *device, uint8_t *reference)
{
    tc_chunk_ref chunk = {.key = tc_block_of((uint64_t)device->window, 0),
                          .times = {device->times[0], device->times[device->rows - 1] + 1}};
    size_t start = device->frame.len;
    tc_aes_encrypt(&device->chunk_keys, &chunk.key, 1, &chunk.key);
    tc_window_encode(device, &device->frame);
    chunk.hash =
        tc_record_chunk_hash(seal_in_place(&chunk.key, (tc_bytes){0}, start, &device->frame));
    tc_buf room = room_at(reference, TC_FRAME_CHUNK_REF_BYTES);
    tc_record_put_chunk_ref(&chunk, &room);
    TC_WIPE(chunk.key);
    return chunk.hash;
}

STEP void put_macs(tc_device *device, const tc_pads *pads, tc_bytes digest, tc_buf *summary)
{
    tc_run run = tc_device_run(device);
    tc_place_bytes place =
        tc_record_place(&device->image.stream, &(tc_place){.window = device->window, .run = &run});
    tc_block mac = tc_record_mac(&device->image.secret, &place, digest,
                                 seal_in_place(&pads->summary_key, TC_BYTES_OF(place), 0, summary));
    tc_buf_put(&device->frame, TC_BYTES_OF(mac));
    mac = tc_frame_link_mac(&device->link_key, tc_buf_view(&device->frame));
    tc_buf_put(&device->frame, TC_BYTES_OF(mac));
}

void tc_window_seal(tc_device *device, tc_hash *chunk_hash)
{
    size_t columns = device->image.columns;
    tc_buf *frame = &device->frame;
    TC_ASSERT(device->window >= device->next_window);
    device->next_window = device->window + 1;
    tc_pads *pads = tc_pads_for(device, device->window);

    frame->len = 0;
    tc_run run = tc_device_run(device);
    tc_frame_put_head(TC_FRAME_WINDOW, &device->image.stream, &run, frame);
    tc_buf_svarint(frame, device->window);
    uint8_t *digest = tc_buf_extend(frame, columns * TC_FRAME_COLUMN_DIGEST_BYTES);
    size_t summary_bytes = tc_frame_summary_bytes(columns);
    tc_buf summary = room_at(tc_buf_extend(frame, summary_bytes), summary_bytes);
    summary.len = TC_FRAME_CHUNK_REF_BYTES;
    for (uint32_t column = 0; column < columns; column++) {
        put_column(device, column, pads, digest + column * TC_FRAME_COLUMN_DIGEST_BYTES, &summary);
    }
    *chunk_hash = put_chunk(device, summary.data);
    put_macs(device, pads, tc_bytes_at(digest, columns * TC_FRAME_COLUMN_DIGEST_BYTES), &summary);
    tc_pads_drop(device, pads);
    TC_ASSERT(!frame->failed && summary.len == summary_bytes);
}
