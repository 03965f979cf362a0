#include "bench/compare/http.h"

#include <curl/curl.h>
#include <stdlib.h>
#include <string.h>

#include "bench/driver.h"

#define TIMEOUT_S 600L
#define BUFFER_BYTES (512L * 1024)

static size_t receive(char *data, size_t size, size_t count, void *context)
{
    tc_peer_http *http = context;
    size_t bytes = size * count;
    tc_driver_must(TC_RESERVE(&http->reply, bytes + 1));
    memcpy(http->reply.items + http->reply.count, data, bytes);
    http->reply.count += bytes;
    http->reply.items[http->reply.count] = '\0';
    return bytes;
}

void *tc_peer_http_connect(const char *address)
{
    tc_peer_http *http = tc_driver_new(1, sizeof *http);
    http->address = address;
    http->curl = curl_easy_init();
    http->body = open_memstream(&http->body_data, &http->body_bytes);
    if (http->curl == NULL || http->body == NULL) {
        tc_driver_fail("out of memory");
    }
    curl_easy_setopt(http->curl, CURLOPT_WRITEFUNCTION, receive);
    curl_easy_setopt(http->curl, CURLOPT_WRITEDATA, http);
    curl_easy_setopt(http->curl, CURLOPT_HTTPHEADER, curl_slist_append(NULL, "Expect:"));
    curl_easy_setopt(http->curl, CURLOPT_NOPROXY, "127.0.0.1");
    curl_easy_setopt(http->curl, CURLOPT_TIMEOUT, TIMEOUT_S);
    curl_easy_setopt(http->curl, CURLOPT_BUFFERSIZE, BUFFER_BYTES);
    curl_easy_setopt(http->curl, CURLOPT_UPLOAD_BUFFERSIZE, BUFFER_BYTES);
    return http;
}

double tc_peer_http_post(tc_peer_http *http, const char *path)
{
    char url[512];
    snprintf(url, sizeof url, "http://%s%s", http->address, path);
    if (fflush(http->body) != 0 || ferror(http->body)) {
        tc_driver_fail("out of memory");
    }
    curl_easy_setopt(http->curl, CURLOPT_URL, url);
    curl_easy_setopt(http->curl, CURLOPT_POSTFIELDS, http->body_data);
    curl_easy_setopt(http->curl, CURLOPT_POSTFIELDSIZE_LARGE, (curl_off_t)http->body_bytes);
    http->reply.count = 0;
    receive("", 1, 0, http);

    double start = tc_driver_seconds();
    CURLcode code = curl_easy_perform(http->curl);
    double seconds = tc_driver_seconds() - start;

    long status = 0;
    curl_easy_getinfo(http->curl, CURLINFO_RESPONSE_CODE, &status);
    if (code != CURLE_OK || status / 100 != 2) {
        tc_driver_fail("%s: %.1000s", url,
                       code != CURLE_OK ? curl_easy_strerror(code) : http->reply.items);
    }
    fseek(http->body, 0, SEEK_SET);
    return seconds;
}
