/* Runs a model through a server, and then locally, which must give the same scores. It is given the
 * server and a directory with model.onnx and `inputs`, and leaves `scores` there; both hold
 * doubles. Times are the processor's, in all threads, and like bytes are for one input. */
#include <stdio.h>
#include <time.h>

#include "base/file.h"
#include "base/limits.h"
#include "bench/experiments/experiment.h"
#include "client/core/inference/encrypted.h"
#include "client/core/inference/onnx.h"

static tc_buf read_file(const char *directory, const char *name)
{
    tc_buf path = {0}, content = {0};
    tc_buf_printf(&path, "%s/%s", directory, name);
    tc_driver_must(tc_file_read(tc_buf_text(&path), TC_MAX_ONNX_BYTES, &content));
    tc_buf_free(&path);
    return content;
}

static void write_scores(const char *directory, const double *scores, size_t count)
{
    tc_buf path = {0};
    tc_buf_printf(&path, "%s/scores", directory);
    FILE *file = fopen(tc_buf_text(&path), "wb");
    TC_ASSERT(file != NULL && fwrite(scores, sizeof *scores, count, file) == count);
    TC_ASSERT(fclose(file) == 0);
    tc_buf_free(&path);
}

static void report_plans(tc_bytes onnx, size_t batch)
{
    tc_buf packed = {0};
    tc_network network = {0};
    tc_encrypted_network *encrypted;
    tc_driver_must(tc_onnx_convert(onnx, &packed));
    tc_driver_must(tc_network_load(tc_buf_view(&packed), &network));
    tc_driver_must(tc_encrypted_network_new(&network, NULL, NULL, &encrypted));
    tc_experiment_report((double)tc_encrypted_network_bytes(encrypted, batch, false) / 1000 /
                             (double)batch,
                         "without_overlap_kilobytes");
    tc_encrypted_network_free(encrypted);
    tc_network_free(&network);
    tc_buf_free(&packed);
}

static double run_ms(tc_model *model, const double *inputs, size_t count, size_t batch,
                     double *scores)
{
    clock_t start = clock();
    for (size_t i = 0; i < count; i += batch) {
        tc_driver_must(tc_model_run(model, inputs + i * tc_model_input_size(model),
                                    TC_MIN(batch, count - i),
                                    scores + i * tc_model_score_count(model)));
    }
    return (double)(clock() - start) * 1000 / CLOCKS_PER_SEC / (double)count;
}

/* Further arguments are the size of a batch, and the server's process id. */
void tc_experiment_inference(const tc_experiment_setup *setup)
{
    tc_buf onnx = read_file(setup->servers[1], "model.onnx"),
           given = read_file(setup->servers[1], "inputs");
    tc_user user = tc_experiment_user(setup, 0);
    tc_model *model;
    tc_driver_must(tc_client_add_model(user.client, "model", onnx.data, onnx.len));
    tc_driver_must(tc_model_open(user.client, "model", &model));
    const double *inputs = (const double *)given.data;
    size_t count = given.len / sizeof *inputs / tc_model_input_size(model),
           batch = TC_MIN((size_t)tc_driver_number(setup->servers[2]), count),
           size = count * tc_model_score_count(model);
    double *scores = tc_driver_new(2 * size, sizeof *scores);

    tc_experiment_report(run_ms(model, inputs, batch, batch, scores), "first_client_ms");
    tc_experiment_report((double)tc_model_weight_traffic_bytes(model) / 1000, "weight_kilobytes");
    clockid_t server_clock;
    struct timespec before, after;
    TC_ASSERT(clock_getcpuclockid((pid_t)tc_driver_number(setup->servers[3]), &server_clock) == 0);
    uint64_t bytes = tc_model_traffic_bytes(model);
    clock_gettime(server_clock, &before);
    tc_experiment_report(run_ms(model, inputs, count, batch, scores), "client_ms");
    clock_gettime(server_clock, &after);
    tc_experiment_report(((double)(after.tv_sec - before.tv_sec) * 1e3 +
                          (double)(after.tv_nsec - before.tv_nsec) / 1e6) /
                             (double)count,
                         "server_ms");
    tc_experiment_report((double)(tc_model_traffic_bytes(model) - bytes) / 1000 / (double)count,
                         "kilobytes");
    report_plans(tc_buf_view(&onnx), batch);

    tc_model_set_local(model, true);
    tc_experiment_report(run_ms(model, inputs, count, batch, scores + size), "local_ms");
    for (size_t i = 0; i < size; i++) {
        TC_ASSERT(scores[i] == scores[size + i]);
    }
    write_scores(setup->servers[1], scores, size);
    free(scores);
    tc_model_close(model);
    tc_experiment_leave(&user);
    tc_buf_free(&onnx);
    tc_buf_free(&given);
}
