/* Plays a conformance script through the C probe. It also compiles as C++. */
#define DISPARITY_IMPLEMENTATION
#include "disparity_probe.h"

#include <locale.h>
#include <math.h>

static disparity_probe *probe;
static disparity_frame frame;
static int64_t origin;

static int64_t unix_us(void) {
#ifdef _WIN32
    FILETIME now;
    GetSystemTimePreciseAsFileTime(&now);
    return ((int64_t)now.dwHighDateTime << 32 | now.dwLowDateTime) / 10 - 11644473600000000;
#else
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return (int64_t)now.tv_sec * 1000000 + now.tv_nsec / 1000;
#endif
}

/* The probe's clock less the time of day, from readings that nothing came between. */
static int64_t clock_difference(void) {
    for (;;) {
        int64_t before = disparity_now(probe).t_us, time_of_day = unix_us();
        if (disparity_now(probe).t_us - before < 20) return before - time_of_day;
    }
}

static void start(char **field) {
    static const char *const labels[] = {"build", "7", "network", "l\"an", NULL};
    const char *error;
    disparity_config config;
    memset(&config, 0, sizeof config);
    config.path = field[1];
    config.time_host = field[2];
    config.time_port = atoi(field[3]);
    config.buffer_bytes = (size_t)atoi(field[4]) * 80;
    config.session = "conformance";
    config.node = "alice";
    config.role = "client";
    config.addr = "127.0.0.1:9";
    config.unit = "m";
    config.tick_rate = 62.5;
    config.tick_bits = 32;
    config.labels = labels;
    if ((probe = disparity_start(&config, &error)) == NULL) {
        puts(error);
        exit(3);
    }
}

static void position(char **field) {
    double x = atoi(field[2]) / 64.0, y = atoi(field[3]) / 64.0, z = atoi(field[4]) / 64.0;
    int flags = (atoi(field[5]) ? DISPARITY_OWN : 0) | (*field[7] ? DISPARITY_VIEW_TICK : 0);
    if (*field[6]) disparity_position_ex(frame, field[1], x, y, z, flags, field[6], atoi(field[7]) / 64.0);
    else disparity_position(frame, field[1], x, y, z, flags);
}

static void play(char **field) {
#define IS(command) (strcmp(field[0], command) == 0)
    if (IS("start")) start(field);
    if (IS("origin")) origin = atoll(field[1]) + clock_difference();
    if (IS("frame")) {
        frame = disparity_now_tick(probe, atoll(field[2]));
        frame.t_us = origin + atoll(field[1]);
    }
    if (IS("position")) position(field);
    if (IS("broken")) disparity_position(frame, field[1], NAN, INFINITY, -INFINITY, 0);
    if (IS("spawn")) disparity_spawn(frame, field[1]);
    if (IS("despawn")) disparity_despawn(frame, field[1]);
    if (IS("teleport")) disparity_teleport(frame, field[1]);
    if (IS("input")) disparity_input(frame, field[1], field[2]);
    if (IS("snapshot")) disparity_snapshot(frame, atoll(field[1]));
    if (IS("epoch")) disparity_epoch(frame);
    if (IS("marker")) disparity_marker(frame, field[1]);
    if (IS("sleep")) dsp_sleep_ms(atoi(field[1]));
    if (IS("crash")) _Exit(0);
    while (IS("await") && disparity_exchanges(probe) < atoi(field[1])) dsp_sleep_ms(5);
}

int main(int argc, char **argv) {
    char line[4096];
    FILE *script = argc == 2 ? fopen(argv[1], "r") : NULL;
    if (!script) return 2;
    setlocale(LC_ALL, "");
    printf("%.1f\n", -1.5);
    disparity_marker(disparity_now(NULL), "a null probe logs nothing");
    while (fgets(line, sizeof line, script)) {
        char *field[8], *at = line;
        int i;
        for (i = 0; i < 8; i++) {
            field[i] = at;
            at += strcspn(at, "\t\n");
            if (*at) *at++ = '\0';
        }
        play(field);
    }
    fclose(script);
    printf("dropped %d\n", (int)disparity_dropped(probe));
    puts(disparity_close(probe) == 0 ? "complete" : "incomplete");
    return 0;
}
