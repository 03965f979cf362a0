/* provision: gives a device a write grant, and makes its flash image (client/device/image.h). */
#include "base/file.h"
#include "base/name.h"

#include "client/core/stream/frame.h"
#include "client/core/stream/proof.h"
#include "client/core/write/write.h"
#include "client/device/coupon_image.h"
#include "client/device/image.h"
#include "client/sdk/change/maintenance.h"
#include "client/sdk/owner/grant.h"

#include <unistd.h>

struct tc_provision {
    tc_map columns;
    uint8_t decimals[TC_GROUP_COLUMNS];
    uint32_t batch;
    tc_coupon_shape coupons;
    char *start; /* NULL for the default */

    char id[TC_PUBLIC_ID_BYTES];
    size_t image_bytes;
};

tc_status tc_provision_new(tc_provision **provision)
{
    TC_TRY(TC_NEW(*provision, 1));
    (*provision)->batch = 1;
    (*provision)->coupons = (tc_coupon_shape){10, 4, 1, 4};
    return TC_OK;
}

void tc_provision_free(tc_provision *provision)
{
    if (provision != NULL) {
        tc_map_free(&provision->columns);
        free(provision->start);
        free(provision);
    }
}

tc_status tc_provision_add_column(tc_provision *provision, const char *name, uint32_t decimals)
{
    size_t count = provision->columns.keys.count, number;
    TC_TRY(tc_name_check_column(tc_bytes_text(name)));
    if (count == TC_GROUP_COLUMNS || decimals > TC_IMAGE_MAX_DECIMALS) {
        return TC_FAIL(TC_ERR_LIMIT,
                       "a device has at most %d columns, each with at most %d decimals",
                       TC_GROUP_COLUMNS, TC_IMAGE_MAX_DECIMALS);
    }
    TC_TRY(tc_map_add(&provision->columns, tc_bytes_text(name), &number));
    if (number != count) {
        return TC_FAIL(TC_ERR_INVALID, "the column '%s' is named twice", name);
    }
    provision->decimals[number] = (uint8_t)decimals;
    return TC_OK;
}

tc_status tc_provision_set_batch(tc_provision *provision, uint32_t windows)
{
    if (windows == 0 || windows > TC_FRAME_MAX_BATCH) {
        return TC_FAIL(TC_ERR_INVALID, "a signature covers 1 to %d windows", TC_FRAME_MAX_BATCH);
    }
    provision->batch = windows;
    return TC_OK;
}

tc_status tc_provision_set_coupons(tc_provision *provision, uint32_t height, uint32_t width,
                                   uint32_t stride, uint32_t coupons)
{
    tc_coupon_shape shape = {height, width, stride, coupons};
    TC_TRY(tc_coupon_check_shape(&shape, &(tc_coupon_layout){0}));
    provision->coupons = shape;
    return TC_OK;
}

tc_status tc_provision_set_start(tc_provision *provision, const char *time)
{
    free(provision->start);
    provision->start = NULL;
    return time != NULL ? tc_text_copy(tc_bytes_text(time), &provision->start) : TC_OK;
}

const char *tc_provision_id(const tc_provision *provision)
{
    return provision->id;
}

size_t tc_provision_image_bytes(const tc_provision *provision)
{
    return provision->image_bytes;
}

/* ---- Readying the stream: it gains the columns, and loses its tail, which would stop a relay ----
 */

typedef struct {
    tc_one_off_change one_off;
    const tc_provision *provision;

} provision_change;

static tc_status check_stream(const tc_state *state)
{
    tc_period window = tc_state_grid(state, TC_BASE_SERIES)->period;
    if (state->definition->access != TC_ACCESS_OWNER) {
        return TC_FAIL(TC_ERR_DENIED, "only the stream's owner may provision a device");
    }
    if (window.unit != TC_UNIT_NS || window.count > TC_IMAGE_MAX_WINDOW_NS ||
        state->definition->config.epochs.period.count > 0) {
        return TC_FAIL(TC_ERR_INVALID,
                       "a device knows no calendar, so it needs a stream without epochs whose "
                       "windows have a fixed length, such as 1h or 24h, of up to a month");
    }
    return TC_OK;
}

static tc_status plan_readying(tc_one_off_change *one_off, const tc_state *state, tc_asks *asks)
{
    (void)one_off;
    TC_TRY(check_stream(state));
    return tc_write_plan_closing(state, TC_MAX_WINDOW, asks);
}

static tc_status build_readying(tc_one_off_change *one_off, tc_source *source, tc_draft *draft)
{
    provision_change *r = (provision_change *)one_off;
    const tc_map *names = &r->provision->columns;
    for (size_t i = 0, column; i < names->keys.count; i++) {
        TC_TRY(tc_draft_column(draft, tc_map_text(names, i), &column));
        if (column != i) {
            return TC_FAIL(
                TC_ERR_INVALID,
                "a device writes the stream's first columns in their order, and number %zu is '%s'",
                i + 1, tc_map_text(&draft->next->columns->names, i));
        }
    }
    return tc_write_build_closing(TC_MAX_WINDOW, &one_off->salts, source, draft);
}

/* ---- The image ---- */

static void pad_to(size_t len, tc_buf *image)
{
    size_t missing = len - image->len;
    uint8_t *to = tc_buf_extend(image, missing);
    if (to != NULL) {
        memset(to, 0xff, missing);
    }
}

static void describe_stream(const tc_provision *provision, const tc_state *state,
                            tc_image_stream *stream)
{
    const tc_definition *definition = state->definition;
    const tc_grid *grid = tc_state_grid(state, TC_BASE_SERIES);
    uint32_t generation = tc_stream_config_frame_generation(&definition->config, &(int64_t){0});
    *stream = (tc_image_stream){(uint8_t)provision->columns.keys.count,
                                .scheme = (uint8_t)definition->config.attestation,
                                .batch = (uint8_t)provision->batch, .stream = definition->stream,
                                .secret = definition->keyring.generations[generation].secret};
    memcpy(stream->decimals, provision->decimals, sizeof stream->decimals);
    tc_store_u64(stream->generation, generation);
    tc_store_u64(stream->origin_ns, (uint64_t)grid->origin_ns);
    tc_store_u64(stream->window_ns, (uint64_t)grid->period.count);
}

static tc_status make_image(const tc_provision *provision, const tc_state *state,
                            const tc_keys *device, tc_buf *image)
{
    tc_attestation scheme = state->definition->config.attestation;
    tc_image_settings settings = {.format = TC_IMAGE_FORMAT};
    memcpy(settings.magic, TC_IMAGE_MAGIC, sizeof settings.magic);
    uint8_t hss_key[TC_HSS_PUBLIC_KEY_BYTES];
    tc_buf signer = {0};
    pad_to(TC_IMAGE_SIGNING_AT, image);
    tc_status status =
        scheme == TC_ATTESTATION_LMS ? tc_coupon_image(&provision->coupons, image, hss_key) : TC_OK;
    TC_THEN(status,
            tc_proof_begin_signature(
                device, &state->definition->stream,
                tc_bytes_at(hss_key, scheme == TC_ATTESTATION_LMS ? sizeof hss_key : 0), &signer));
    if (TC_THEN(status, tc_buf_status(image)) == TC_OK) {
        describe_stream(provision, state, &settings.stream);
        TC_ASSERT(signer.len <= sizeof settings.signer);
        settings.signer_bytes = (uint8_t)signer.len;
        memcpy(settings.signer, signer.data, signer.len);
        memcpy(settings.signing_key, device->signing_key,
               scheme == TC_ATTESTATION_ED25519 ? sizeof settings.signing_key : 0);
        settings.check = tc_image_check(&settings);
        memcpy(image->data, &settings, sizeof settings);
    }
    TC_WIPE(settings);
    tc_buf_free(&signer);
    return status;
}

/* By default a device starts with the newest window that has data, in which one may have stopped.
 */
static tc_status grant_write(tc_stream *stream, const tc_provision *provision)
{
    tc_grant *grant;
    TC_TRY(tc_grant_new(TC_GRANT_WRITE, &grant));
    grant->is_device = true;
    tc_status status = tc_grant_set_range_text(grant, provision->start, NULL, NULL);
    tc_state *state = tc_stream_state(stream);
    if (provision->start == NULL && tc_state_exists(state) && state->frontier > -TC_MAX_WINDOW) {
        grant->times.from = tc_grid_start(tc_state_grid(state, TC_BASE_SERIES), state->frontier);
    }
    tc_state_release(state);
    TC_THEN(status, tc_stream_grant(stream, provision->id, grant));
    tc_grant_free(grant);
    return status;
}

/* The file comes first, so that a bad path or plan leaves no grant behind. */
static tc_status check_granted(const tc_state *state, const tc_public_key *device)
{
    for (size_t i = 0; tc_state_exists(state) && i < state->definition->config.grants.count; i++) {
        const tc_grant_terms *grant = &state->definition->config.grants.items[i];
        if (TC_SAME(grant->reader, *device) && !grant->revoked && grant->own_generation > 0) {
            return TC_OK;
        }
    }
    return TC_FAIL(TC_ERR_CONFLICT,
                   "the stream's keys changed meanwhile; provision the device again");
}

/* The grant makes the device's generation. An empty file comes first, so that a bad path leaves no
 * grant behind. */
static tc_status issue(tc_stream *stream, tc_provision *provision, const tc_keys *device,
                       const char *path)
{
    tc_buf image = {.secret = true};
    TC_TRY(tc_file_write(path, tc_bytes_text(""), false));
    tc_status status = grant_write(stream, provision);
    tc_state *state = tc_stream_state(stream);
    TC_THEN(status, check_granted(state, &device->public_key));
    TC_THEN(status, make_image(provision, state, device, &image));
    if (TC_THEN(status, tc_file_write(path, tc_buf_view(&image), true)) != TC_OK) {
        unlink(path);
    }
    provision->image_bytes = image.len;
    tc_state_release(state);
    tc_buf_free(&image);
    return status;
}

tc_status tc_stream_provision(tc_stream *stream, tc_provision *provision, const char *path)
{
    provision_change r = {{.plan = plan_readying, .build = build_readying}, .provision = provision};
    if (provision->columns.keys.count <= 0) {
        return TC_FAIL(TC_ERR_INVALID, "a device needs a column");
    }
    TC_TRY(tc_stream_stand_alone(stream));
    tc_location at = tc_stream_locate(stream);
    TC_TRY(tc_location_leave(&at, stream, tc_one_off_change_run(&r.one_off, at.container)));
    tc_secret seed;
    tc_keys device;
    tc_random(&seed, sizeof seed);
    tc_keys_from_seed(&seed, &device);
    tc_public_id_format(&device.public_key, provision->id);
    tc_status status = issue(stream, provision, &device, path);
    TC_WIPE(seed);
    TC_WIPE(device);
    return status;
}
