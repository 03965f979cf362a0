/* model_command: timecrypt model. */
#include <inttypes.h>
#include <stdio.h>

#include "base/file.h"
#include "base/limits.h"
#include "client/cli/advice.h"
#include "client/cli/listing.h"

static void add_reader(void *readers, const tc_permit *permit)
{
    tc_buf_printf(readers, "%s%s", ((tc_buf *)readers)->len > 0 ? " " : "",
                  tc_permit_holder(permit));
}

static void add_row(void *context, const char *name, uint64_t stored_bytes, tc_stream *stream)
{
    tc_text_rows *rows = context;
    char bytes[TC_TEXT_BYTES];
    tc_buf readers = {0};
    snprintf(bytes, sizeof bytes, "%" PRIu64, stored_bytes);
    if (tc_stream_access(stream) == TC_ACCESS_OWNER) {
        TC_THEN(rows->status, tc_stream_each_grant(stream, add_reader, &readers));
    }
    tc_text_rows_add(rows, name);
    tc_text_rows_add(rows, bytes);
    tc_text_rows_add(rows, tc_buf_text(&readers));
    tc_buf_free(&readers);
}

static tc_status list(tc_invocation *call, const char *const *operands)
{
    static const tc_listing_column columns[] = {
        {"model", TC_LISTING_NAME}, {"bytes", TC_LISTING_NUMBER}, {"readers", TC_LISTING_NAME}};
    (void)operands;
    tc_text_rows rows = {0};
    tc_status status = tc_client_each_model(call->client, add_row, &rows);
    TC_THEN(rows.status, status);
    return tc_text_rows_print(call, columns, TC_COUNT(columns), &rows);
}

static tc_status describe(tc_invocation *call, const char *name)
{
    tc_model *model;
    TC_TRY(tc_model_open(call->client, name, &model));
    printf("Added the model %s. It takes ", name);
    for (size_t i = 0; i < tc_model_input_rank(model); i++) {
        printf("%s%zu", i > 0 ? " x " : "", tc_model_input_dimension(model, i));
    }
    printf(" numbers, and gives %zu score%s.\n", tc_model_score_count(model),
           TC_PLURAL(tc_model_score_count(model)));
    puts("The server sees the weights when the model is run, but never an input or a result.");
    if (tc_model_input_rank(model) > 1 && tc_model_input_dimension(model, 0) > 1) {
        tc_cli_warn("all of that is one input; if the first dimension is a batch, export the model "
                    "with a batch of 1");
    }
    tc_model_close(model);
    return TC_OK;
}

static tc_status add(tc_invocation *call, const char *const *operands)
{
    const char *name = operands[0], *path = operands[1];
    tc_buf file = {0};
    tc_status status = tc_file_read(path, TC_MAX_ONNX_BYTES, &file);
    if (status != TC_OK) {
        status = status == TC_ERR_NOT_FOUND ? TC_FAIL(TC_ERR_INVALID, "there is no file %s", path)
                                            : status;
    } else {
        status = tc_client_add_model(call->client, name, file.data, file.len);
        if (status == TC_ERR_INVALID || status == TC_ERR_LIMIT) {
            tc_error_set("cannot add %s: %s", path, tc_last_error());
        }
    }
    tc_buf_free(&file);
    return TC_THEN(status, describe(call, name));
}

static tc_status remove_model(tc_invocation *call, const char *const *operands)
{
    tc_stream *stream;
    TC_TRY(tc_client_open_model_stream(call->client, operands[0], &stream));
    tc_status status = tc_stream_access(stream) == TC_ACCESS_OWNER
                           ? tc_stream_delete(stream)
                           : TC_FAIL(TC_ERR_DENIED, "only its owner can remove a model");
    tc_stream_close(stream);
    TC_TRY(status);
    printf("Removed the model %s.\n", operands[0]);
    return TC_OK;
}

static tc_status share(tc_invocation *call, const char *const *operands)
{
    tc_stream *stream;
    tc_grant *grant = NULL;
    TC_TRY(tc_client_open_model_stream(call->client, operands[0], &stream));
    tc_status status = tc_grant_new(TC_GRANT_RANGE, &grant);
    TC_THEN(status, tc_stream_grant(stream, operands[1], grant));
    tc_grant_free(grant);
    tc_stream_close(stream);
    TC_TRY(status);
    printf("%s can now run %s, and read its weights.\n", operands[1], operands[0]);
    return TC_OK;
}

static tc_status unshare(tc_invocation *call, const char *const *operands)
{
    tc_stream *stream;
    TC_TRY(tc_client_open_model_stream(call->client, operands[0], &stream));
    tc_status status = tc_stream_revoke(stream, operands[1]);
    tc_stream_close(stream);
    if (status != TC_OK && tc_last_cause() == TC_CAUSE_NO_GRANT) {
        return TC_FAIL(status, "%s is not shared with %s", operands[0], operands[1]);
    }
    TC_TRY(status);
    printf("%s can no longer open %s, but may have kept a copy.\n", operands[1], operands[0]);
    return TC_OK;
}

static const tc_subcommand subcommands[] = {
    {"add", "NAME FILE.onnx", "store one, signed; the server sees its weights when it is run",
     NULL},
    {"list", "", "show yours, and those that are shared with you", NULL},
    {"remove", "NAME", "delete one", NULL},
    {"share", "NAME READER", "let an id, a contact or a group run it, as OWNER/NAME", NULL},
    {"unshare", "NAME READER", "end that", NULL},
    {0},
};

static tc_status run_model(tc_invocation *call)
{
    /* In the order of the subcommands. */
    static const struct {
        size_t operands;
        tc_status (*run)(tc_invocation *call, const char *const *operands);
    } actions[] = {{2, add}, {0, list}, {1, remove_model}, {2, share}, {2, unshare}};
    const tc_names *words = &call->arguments.operands;
    for (size_t i = 0; i < TC_COUNT(actions); i++) {
        if (strcmp(words->items[0], subcommands[i].name) == 0 &&
            words->count == actions[i].operands + 1) {
            TC_TRY(tc_cli_connect(call));
            return actions[i].run(call, words->items + 1);
        }
    }
    return TC_FAIL(TC_ERR_INVALID,
                   "model takes add NAME FILE.onnx, list, remove NAME, share NAME READER "
                   "or unshare NAME READER");
}

const tc_command tc_model_command = {
    .run = run_model,
    .min_operands = 1,
    .max_operands = 3,
    .syntax =
        {
            .name = "model",
            .operands = "add|list|remove|share|unshare ...",
            .summary = "keep neural networks for timecrypt infer",
            .details =
                "A model is an ONNX file with one input and one output. It can have Conv, Gemm, "
                "MatMul,\n"
                "Add, Relu, the pools, BatchNormalization, Flatten, Reshape, Concat and "
                "Softmax.\nWeights are rounded to 8 bits and inputs to 9, so inputs should be "
                "centred and of like sizes.",
            .subcommands = subcommands,
            .flags =
                {
                    {"format", TC_LISTING_STYLES, "the output of list (default: table)"},
                },
        },
};
