/* disparity_probe.h: records where a game shows its entities, for `disparity analyze`.
 *
 * C99 or C++, on POSIX (link with -pthread) and Windows (link with ws2_32). In one
 * source file, ahead of any other include:
 *
 *     #define DISPARITY_IMPLEMENTATION
 *     #include "disparity_probe.h"
 *
 * Then:
 *
 *     disparity_config config = {0};
 *     config.path = "logs/run-7-alice.jsonl";
 *     config.session = "run-7"; config.node = "alice"; config.role = "client";
 *     config.time_host = "192.168.1.10";
 *     disparity_probe *probe = disparity_start(&config, &error);
 *
 *     disparity_frame frame = disparity_now(probe);           // once a frame
 *     disparity_position(frame, "bob", x, y, z, 0);           // for each entity drawn
 *
 *     disparity_close(probe);
 *
 * The logging calls copy into memory and return: they neither allocate nor touch the
 * disk or the network. Any thread may make them. A null probe logs nothing. Text is
 * UTF-8, and numbers are written to six decimals whatever the locale.
 */
#ifndef DISPARITY_PROBE_H
#define DISPARITY_PROBE_H

#if defined(DISPARITY_IMPLEMENTATION) && defined(__STRICT_ANSI__) && !defined(_WIN32) && !defined(__APPLE__) && !defined(_POSIX_C_SOURCE)
#define _POSIX_C_SOURCE 200809L /* -std=c99 hides clocks and sockets without it */
#endif

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct disparity_probe disparity_probe;

/* Zero it, then set path, node and role. The strings need only last for disparity_start. */
typedef struct disparity_config {
    const char *path;          /* the log; it must not exist yet, and its folder is made */
    const char *node;          /* this machine's or player's name */
    const char *role;          /* "server" or "client" */
    const char *session;       /* names the run, alike on all its nodes */
    const char *unit;          /* of positions, such as "m" */
    const char *addr;          /* a client's own UDP address */
    const char *const *labels; /* key, value, key, value, ..., NULL */
    double tick_rate;          /* server ticks a second */
    int tick_bits;             /* the width of a tick counter that wraps */
    const char *time_host;     /* the hub or an NTP server; NULL means no sync */
    int time_port;             /* 0 means the hub's, 12300; NTP's is 123 */
    size_t buffer_bytes;       /* what may wait for the disk, at about 80 bytes a record; 0 means 4 MiB */
} disparity_config;

/* One instant of the game. All that is logged with it carries the same time and tick. */
typedef struct disparity_frame {
    disparity_probe *probe;
    int64_t t_us; /* the probe's monotonic clock */
    int64_t tick;
    int has_tick;
} disparity_frame;

/* Flags of a position. */
enum { DISPARITY_OWN = 1 /* the entity that this client controls */, DISPARITY_VIEW_TICK = 2 /* view_tick is given */ };

/* Opens the log and starts to sync, without waiting for the time source. On failure it
 * returns NULL and, unless error is NULL, points *error at a constant text. */
disparity_probe *disparity_start(const disparity_config *config, const char **error);

/* Writes what is left and frees the probe. Returns 0, or -1 if the log is incomplete. */
int disparity_close(disparity_probe *probe);

disparity_frame disparity_now(disparity_probe *probe);

/* Also stamps the server's tick. A client passes its estimate of the server's present
 * tick, never the newest one that it received. */
disparity_frame disparity_now_tick(disparity_probe *probe, int64_t tick);

/* Logs an entity's true place on the server, or where it is drawn on a client. Its id is the same on every node. */
void disparity_position(disparity_frame frame, const char *entity, double x, double y, double z, int flags);

/* Also names the netcode method (or NULL) and the server tick that the position claims to show. */
void disparity_position_ex(disparity_frame frame, const char *entity, double x, double y, double z, int flags,
                           const char *method, double view_tick);

void disparity_spawn(disparity_frame frame, const char *entity);
void disparity_despawn(disparity_frame frame, const char *entity);
void disparity_teleport(disparity_frame frame, const char *entity); /* before its first position at the new place */
void disparity_input(disparity_frame frame, const char *entity, const char *action); /* the input changed */
void disparity_snapshot(disparity_frame frame, int64_t of_tick);                     /* that tick's state arrived */
void disparity_epoch(disparity_frame frame);                                         /* the tick counter starts again */
void disparity_marker(disparity_frame frame, const char *text);                      /* a tester saw something */

int64_t disparity_exchanges(disparity_probe *probe); /* with the time source; 0 means not synced */
int64_t disparity_dropped(disparity_probe *probe);   /* records that could not be written */

#ifdef __cplusplus
}
#endif
#endif /* DISPARITY_PROBE_H */

#if defined(DISPARITY_IMPLEMENTATION) && !defined(DISPARITY_IMPLEMENTED)
#define DISPARITY_IMPLEMENTED

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* ---- The platform ---- */

static void dsp_write_loop(disparity_probe *p);
static void dsp_sync_loop(disparity_probe *p);

#ifdef _WIN32

#include <winsock2.h>
#include <ws2tcpip.h>
#include <fcntl.h>
#include <io.h>
#include <process.h>
#include <share.h>
#include <sys/stat.h>
#ifdef _MSC_VER
#pragma comment(lib, "ws2_32.lib")
#endif

typedef SRWLOCK dsp_mutex;
typedef HANDLE dsp_thread;
typedef SOCKET dsp_socket;
#define DSP_NO_SOCKET INVALID_SOCKET
#define DSP_SEPARATORS "/\\"

static void dsp_mutex_init(dsp_mutex *m) { InitializeSRWLock(m); }
static void dsp_mutex_free(dsp_mutex *m) { (void)m; }
static void dsp_lock(dsp_mutex *m) { AcquireSRWLockExclusive(m); }
static void dsp_unlock(dsp_mutex *m) { ReleaseSRWLockExclusive(m); }
static void dsp_sleep_ms(int ms) { Sleep((DWORD)ms); }

static unsigned __stdcall dsp_writer_main(void *p) {
    dsp_write_loop((disparity_probe *)p);
    return 0;
}

static unsigned __stdcall dsp_syncer_main(void *p) {
    WSADATA winsock;
    if (WSAStartup(MAKEWORD(2, 2), &winsock) == 0) {
        dsp_sync_loop((disparity_probe *)p);
        WSACleanup();
    }
    return 0;
}

static int dsp_thread_start(dsp_thread *t, unsigned(__stdcall *run)(void *), disparity_probe *p) {
    *t = (HANDLE)_beginthreadex(NULL, 0, run, p, 0, NULL);
    return *t != NULL;
}

static void dsp_thread_join(dsp_thread t) {
    WaitForSingleObject(t, INFINITE);
    CloseHandle(t);
}

static int64_t dsp_clock_us(void) {
    LARGE_INTEGER counts, rate;
    QueryPerformanceCounter(&counts);
    QueryPerformanceFrequency(&rate);
    /* Whole seconds are split off, since counts times a million overflows within days. */
    return counts.QuadPart / rate.QuadPart * 1000000 + counts.QuadPart % rate.QuadPart * 1000000 / rate.QuadPart;
}

enum { DSP_MAX_PATH = 2048 };

static int dsp_widen(const char *path, wchar_t *wide) { return MultiByteToWideChar(CP_UTF8, 0, path, -1, wide, DSP_MAX_PATH) > 0; }

static void dsp_make_folder(const char *path) {
    wchar_t wide[DSP_MAX_PATH];
    if (dsp_widen(path, wide)) CreateDirectoryW(wide, NULL);
}

static FILE *dsp_create_new(const char *path) {
    wchar_t wide[DSP_MAX_PATH];
    int fd = -1;
    errno = dsp_widen(path, wide)
                ? _wsopen_s(&fd, wide, _O_WRONLY | _O_CREAT | _O_EXCL | _O_BINARY | _O_NOINHERIT, _SH_DENYWR, _S_IREAD | _S_IWRITE)
                : EINVAL;
    return fd < 0 ? NULL : _fdopen(fd, "wb");
}

static void dsp_socket_close(dsp_socket s) { closesocket(s); }

static int dsp_readable(dsp_socket s, int ms) {
    WSAPOLLFD wait = {s, POLLRDNORM, 0};
    return WSAPoll(&wait, 1, ms) > 0;
}

#else

#include <fcntl.h>
#include <netdb.h>
#include <netinet/in.h>
#include <poll.h>
#include <pthread.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

typedef pthread_mutex_t dsp_mutex;
typedef pthread_t dsp_thread;
typedef int dsp_socket;
#define DSP_NO_SOCKET (-1)
#define DSP_SEPARATORS "/"

static void dsp_mutex_init(dsp_mutex *m) { pthread_mutex_init(m, NULL); }
static void dsp_mutex_free(dsp_mutex *m) { pthread_mutex_destroy(m); }
static void dsp_lock(dsp_mutex *m) { pthread_mutex_lock(m); }
static void dsp_unlock(dsp_mutex *m) { pthread_mutex_unlock(m); }
static void dsp_sleep_ms(int ms) { poll(NULL, 0, ms); }

static void *dsp_writer_main(void *p) {
    dsp_write_loop((disparity_probe *)p);
    return NULL;
}

static void *dsp_syncer_main(void *p) {
    dsp_sync_loop((disparity_probe *)p);
    return NULL;
}

static int dsp_thread_start(dsp_thread *t, void *(*run)(void *), disparity_probe *p) { return pthread_create(t, NULL, run, p) == 0; }
static void dsp_thread_join(dsp_thread t) { pthread_join(t, NULL); }

static int64_t dsp_clock_us(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (int64_t)now.tv_sec * 1000000 + now.tv_nsec / 1000;
}

static void dsp_make_folder(const char *path) { mkdir(path, 0777); }

static FILE *dsp_create_new(const char *path) {
    int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    return fd < 0 ? NULL : fdopen(fd, "w");
}

static void dsp_socket_close(dsp_socket s) { close(s); }

static int dsp_readable(dsp_socket s, int ms) {
    struct pollfd wait = {s, POLLIN, 0};
    return poll(&wait, 1, ms) > 0;
}

#endif

/* ---- The queue between the game and the writer ---- */

enum { DSP_SAMPLE, DSP_SYNC, DSP_SPAWN, DSP_DESPAWN, DSP_TELEPORT, DSP_INPUT, DSP_SNAPSHOT, DSP_EPOCH, DSP_MARKER, DSP_DROPPED, DSP_END };

enum {
    DSP_HUB_PORT = 12300,
    DSP_DEFAULT_BUFFER = 4 << 20,
    DSP_WAKE_MS = 50 /* how often the threads look for work, and so the most that a crash loses */
};

/* In the queue, a record is followed by its two strings. */
typedef struct dsp_record {
    int64_t t_us, tick;
    union {
        double real[4];   /* x, y, z, view_tick */
        int64_t whole[2]; /* offset_us and rtt_us, or of_tick, or count */
    } as;
    unsigned char kind, has_tick, flags;
} dsp_record;

struct disparity_probe {
    char *time_host;
    int time_port, has_syncer;
    dsp_thread writer, syncer;
    size_t capacity;

    /* The writer's own. */
    FILE *file;
    char *spare;
    int64_t dropped_in_log;

    dsp_mutex mutex; /* guards the rest */
    char *waiting;
    size_t used;
    int64_t dropped, exchanges;
    int stop_syncer, stop_writer;
};

static dsp_record dsp_stamp(disparity_frame frame, int kind) {
    dsp_record r;
    memset(&r, 0, sizeof r);
    r.kind = (unsigned char)kind;
    r.t_us = frame.t_us;
    r.tick = frame.tick;
    r.has_tick = frame.has_tick != 0;
    return r;
}

/* Samples leave the last sixteenth free, because losing a teleport or a sync record spoils more. */
static void dsp_enqueue(disparity_probe *p, const dsp_record *r, const char *first, const char *second) {
    size_t first_size, second_size, room;
    if (!p) return;
    first = first ? first : "";
    second = second ? second : "";
    first_size = strlen(first) + 1;
    second_size = strlen(second) + 1;
    room = r->kind == DSP_SAMPLE ? p->capacity - p->capacity / 16 : p->capacity;

    dsp_lock(&p->mutex);
    if (p->used + sizeof *r + first_size + second_size > room) {
        p->dropped++;
    } else {
        char *at = p->waiting + p->used;
        memcpy(at, r, sizeof *r);
        memcpy(at + sizeof *r, first, first_size);
        memcpy(at + sizeof *r + first_size, second, second_size);
        p->used += sizeof *r + first_size + second_size;
        p->exchanges += r->kind == DSP_SYNC;
    }
    dsp_unlock(&p->mutex);
}

static void dsp_event(disparity_frame frame, int kind, const char *first, const char *second) {
    dsp_record r = dsp_stamp(frame, kind);
    dsp_enqueue(frame.probe, &r, first, second);
}

disparity_frame disparity_now(disparity_probe *probe) {
    disparity_frame frame = {probe, probe ? dsp_clock_us() : 0, 0, 0};
    return frame;
}

disparity_frame disparity_now_tick(disparity_probe *probe, int64_t tick) {
    disparity_frame frame = disparity_now(probe);
    frame.tick = tick;
    frame.has_tick = 1;
    return frame;
}

void disparity_position_ex(disparity_frame frame, const char *entity, double x, double y, double z, int flags,
                           const char *method, double view_tick) {
    dsp_record r = dsp_stamp(frame, DSP_SAMPLE);
    r.as.real[0] = x;
    r.as.real[1] = y;
    r.as.real[2] = z;
    r.as.real[3] = view_tick;
    r.flags = (unsigned char)flags;
    dsp_enqueue(frame.probe, &r, entity, method);
}

void disparity_position(disparity_frame frame, const char *entity, double x, double y, double z, int flags) {
    disparity_position_ex(frame, entity, x, y, z, flags & DISPARITY_OWN, NULL, 0);
}

void disparity_spawn(disparity_frame frame, const char *entity) { dsp_event(frame, DSP_SPAWN, entity, NULL); }
void disparity_despawn(disparity_frame frame, const char *entity) { dsp_event(frame, DSP_DESPAWN, entity, NULL); }
void disparity_teleport(disparity_frame frame, const char *entity) { dsp_event(frame, DSP_TELEPORT, entity, NULL); }
void disparity_input(disparity_frame frame, const char *entity, const char *action) { dsp_event(frame, DSP_INPUT, entity, action); }
void disparity_epoch(disparity_frame frame) { dsp_event(frame, DSP_EPOCH, NULL, NULL); }
void disparity_marker(disparity_frame frame, const char *text) { dsp_event(frame, DSP_MARKER, text, NULL); }

void disparity_snapshot(disparity_frame frame, int64_t of_tick) {
    dsp_record r = dsp_stamp(frame, DSP_SNAPSHOT);
    r.as.whole[0] = of_tick;
    dsp_enqueue(frame.probe, &r, NULL, NULL);
}

static int64_t dsp_read_count(disparity_probe *p, const int64_t *count) {
    int64_t value;
    dsp_lock(&p->mutex);
    value = *count;
    dsp_unlock(&p->mutex);
    return value;
}

int64_t disparity_exchanges(disparity_probe *probe) { return probe ? dsp_read_count(probe, &probe->exchanges) : 0; }
int64_t disparity_dropped(disparity_probe *probe) { return probe ? dsp_read_count(probe, &probe->dropped) : 0; }

/* ---- JSON ---- */

static void dsp_put_string(FILE *f, const char *text) {
    fputc('"', f);
    for (; *text; text++) {
        unsigned char c = (unsigned char)*text;
        if (c < ' ') {
            fprintf(f, "\\u%04x", (unsigned)c);
            continue;
        }
        if (c == '"' || c == '\\') fputc('\\', f);
        fputc(c, f);
    }
    fputc('"', f);
}

static void dsp_put_text(FILE *f, const char *key, const char *text) {
    fprintf(f, ",\"%s\":", key);
    dsp_put_string(f, text);
}

static void dsp_put_optional(FILE *f, const char *key, const char *text) {
    if (text && *text) dsp_put_text(f, key, text);
}

/* Writes value with a point before its last few digits. printf would use the locale's comma. */
static void dsp_put_fixed(FILE *f, int64_t value, int decimals) {
    char text[24], *at = text + sizeof text;
    uint64_t rest = value < 0 ? 0 - (uint64_t)value : (uint64_t)value;
    for (; decimals > 0 && rest % 10 == 0; decimals--) rest /= 10;
    *--at = '\0';
    do {
        *--at = (char)('0' + rest % 10);
        rest /= 10;
        if (--decimals == 0) *--at = '.';
    } while (rest > 0 || decimals >= 0);
    if (value < 0) *--at = '-';
    fputs(at, f);
}

static void dsp_put_integer(FILE *f, const char *key, int64_t value) {
    fprintf(f, ",\"%s\":", key);
    dsp_put_fixed(f, value, 0);
}

static void dsp_put_number(FILE *f, const char *key, double value) {
    uint64_t bits; /* fast-math builds assume that no comparison meets a NaN */
    memcpy(&bits, &value, sizeof bits);
    fprintf(f, ",\"%s\":", key);
    if ((bits >> 52 & 0x7FF) == 0x7FF) {
        fputs(bits << 12 ? "\"nan\"" : bits >> 63 ? "\"-inf\"" : "\"inf\"", f);
    } else if (value > -1e12 && value < 1e12) {
        dsp_put_fixed(f, (int64_t)(value * 1e6 + (value < 0 ? -0.5 : 0.5)), 6);
    } else {
        fprintf(f, "%.0f", value);
    }
}

static void dsp_put_header(FILE *f, const disparity_config *c) {
    const char *const *label;
    fputs("{\"format\":\"disparity\",\"version\":1", f);
    dsp_put_optional(f, "session", c->session);
    dsp_put_text(f, "node", c->node);
    dsp_put_text(f, "role", c->role);
    dsp_put_optional(f, "addr", c->addr);
    dsp_put_optional(f, "unit", c->unit);
    if (c->tick_rate > 0) dsp_put_number(f, "tick_rate", c->tick_rate);
    if (c->tick_bits > 0) dsp_put_integer(f, "tick_bits", c->tick_bits);
    for (label = c->labels; label && label[0] && label[1]; label += 2) {
        fputs(label == c->labels ? ",\"labels\":{" : ",", f);
        dsp_put_string(f, label[0]);
        fputc(':', f);
        dsp_put_string(f, label[1]);
    }
    fputs(label == c->labels ? "}\n" : "}}\n", f);
}

static void dsp_put_sample(FILE *f, const dsp_record *r, const char *entity, const char *method) {
    dsp_put_text(f, "entity", entity);
    dsp_put_number(f, "x", r->as.real[0]);
    dsp_put_number(f, "y", r->as.real[1]);
    dsp_put_number(f, "z", r->as.real[2]);
    if (r->flags & DISPARITY_VIEW_TICK) dsp_put_number(f, "view_tick", r->as.real[3]);
    dsp_put_optional(f, "method", method);
    if (r->flags & DISPARITY_OWN) fputs(",\"own\":true", f);
}

static void dsp_put_record(FILE *f, const dsp_record *r, const char *first, const char *second) {
    static const char *const types[] = {"", "sync", "spawn", "despawn", "teleport", "input", "snapshot", "epoch", "marker", "dropped", "end"};
    fputc('{', f);
    if (r->kind != DSP_SAMPLE) fprintf(f, "\"type\":\"%s\",", types[r->kind]);
    fputs("\"t_us\":", f);
    dsp_put_fixed(f, r->t_us, 0);
    if (r->has_tick) dsp_put_integer(f, "tick", r->tick);
    switch (r->kind) {
    case DSP_SAMPLE: dsp_put_sample(f, r, first, second); break;
    case DSP_SYNC:
        dsp_put_integer(f, "offset_us", r->as.whole[0]);
        dsp_put_integer(f, "rtt_us", r->as.whole[1]);
        dsp_put_text(f, "source", first);
        break;
    case DSP_INPUT:
        dsp_put_text(f, "entity", first);
        dsp_put_text(f, "action", second);
        break;
    case DSP_SPAWN:
    case DSP_DESPAWN:
    case DSP_TELEPORT: dsp_put_text(f, "entity", first); break;
    case DSP_SNAPSHOT: dsp_put_integer(f, "of_tick", r->as.whole[0]); break;
    case DSP_MARKER: dsp_put_text(f, "text", first); break;
    case DSP_DROPPED: dsp_put_integer(f, "count", r->as.whole[0]); break;
    default: break;
    }
    fputs("}\n", f);
}

/* ---- The writer's thread ---- */

/* Writes all that waits, and returns whether more may come. After a failure it only counts. */
static int dsp_drain(disparity_probe *p) {
    char *at, *end;
    int64_t records = 0, dropped;
    int last;
    dsp_lock(&p->mutex);
    at = p->waiting;
    end = at + p->used;
    p->waiting = p->spare;
    p->spare = at;
    p->used = 0;
    dropped = p->dropped;
    last = p->stop_writer;
    dsp_unlock(&p->mutex);

    for (; at < end; records++) {
        dsp_record r;
        char *first = at + sizeof r, *second = first + strlen(first) + 1;
        memcpy(&r, at, sizeof r);
        if (!ferror(p->file)) dsp_put_record(p->file, &r, first, second);
        at = second + strlen(second) + 1;
    }
    if (dropped > p->dropped_in_log && !ferror(p->file)) {
        dsp_record notice = dsp_stamp(disparity_now(p), DSP_DROPPED);
        notice.as.whole[0] = dropped - p->dropped_in_log;
        p->dropped_in_log = dropped;
        dsp_put_record(p->file, &notice, "", "");
    }
    if (ferror(p->file) || fflush(p->file) != 0) {
        dsp_lock(&p->mutex);
        p->dropped += records;
        dsp_unlock(&p->mutex);
    }
    return !last;
}

static void dsp_write_loop(disparity_probe *p) {
    dsp_record end;
    while (dsp_drain(p)) dsp_sleep_ms(DSP_WAKE_MS);
    end = dsp_stamp(disparity_now(p), DSP_END);
    if (!ferror(p->file)) dsp_put_record(p->file, &end, "", "");
}

/* ---- The SNTP thread (RFC 4330) ---- */

enum { DSP_ANSWERED, DSP_NO_ANSWER, DSP_SLOW_DOWN, DSP_GO_AWAY };
enum { DSP_NTP_SIZE = 48, DSP_NTP_ID = 12, DSP_NTP_ORIGIN = 24, DSP_NTP_RECEIVE = 32, DSP_NTP_TRANSMIT = 40 };

typedef struct dsp_source {
    dsp_socket socket;
    int in_lab;
    char name[80];
} dsp_source;

static int dsp_syncer_stopped(disparity_probe *p) {
    int stopped;
    dsp_lock(&p->mutex);
    stopped = p->stop_syncer;
    dsp_unlock(&p->mutex);
    return stopped;
}

/* Loopback, private and link-local addresses are the lab's own. */
static int dsp_is_private(const struct addrinfo *a) {
    static const unsigned char loopback6[16] = {0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1};
    const unsigned char *ip;
    if (a->ai_family == AF_INET) {
        ip = (const unsigned char *)a->ai_addr + offsetof(struct sockaddr_in, sin_addr);
        return ip[0] == 127 || ip[0] == 10 || (ip[0] == 172 && ip[1] >> 4 == 1) || (ip[0] == 192 && ip[1] == 168) ||
               (ip[0] == 169 && ip[1] == 254);
    }
    ip = (const unsigned char *)a->ai_addr + offsetof(struct sockaddr_in6, sin6_addr);
    return memcmp(ip, loopback6, 16) == 0 || ip[0] >> 1 == 0x7E || (ip[0] == 0xFE && ip[1] >> 6 == 2);
}

/* Resolves the source, by IPv4 if it has that. On failure, its socket is DSP_NO_SOCKET. */
static dsp_source dsp_connect(const disparity_probe *p) {
    dsp_source s = {DSP_NO_SOCKET, 0, ""};
    struct addrinfo hints, *found, *a;
    char port[16], ip[56];
    memset(&hints, 0, sizeof hints);
    hints.ai_socktype = SOCK_DGRAM;
    snprintf(port, sizeof port, "%d", p->time_port);
    s.in_lab = p->time_port == DSP_HUB_PORT;
    if (getaddrinfo(p->time_host, port, &hints, &found) != 0) return s;
    for (a = found; a && a->ai_family != AF_INET;) a = a->ai_next;
    if (!a) a = found;

    s.in_lab = s.in_lab || dsp_is_private(a);
    if (getnameinfo(a->ai_addr, (socklen_t)a->ai_addrlen, ip, sizeof ip, NULL, 0, NI_NUMERICHOST) == 0) {
        snprintf(s.name, sizeof s.name, a->ai_family == AF_INET ? "%s:%s" : "[%s]:%s", ip, port);
    }
    s.socket = socket(a->ai_family, SOCK_DGRAM, 0);
    if (s.socket != DSP_NO_SOCKET && connect(s.socket, a->ai_addr, (socklen_t)a->ai_addrlen) != 0) {
        dsp_socket_close(s.socket);
        s.socket = DSP_NO_SOCKET;
    }
    freeaddrinfo(found);
    return s;
}

static uint32_t dsp_get32(const unsigned char *b) { return (uint32_t)b[0] << 24 | (uint32_t)b[1] << 16 | (uint32_t)b[2] << 8 | b[3]; }

/* NTP counts seconds from 1900 in 32 bits, which wrap in 2036; unsigned subtraction carries that on to 2106. */
static int64_t dsp_unix_us(const unsigned char *stamp) {
    uint32_t seconds = dsp_get32(stamp) - 2208988800u;
    return (int64_t)seconds * 1000000 + (int64_t)((uint64_t)dsp_get32(stamp + 4) * 1000000 >> 32);
}

/* Judges the reply to a request that left at sent and was answered at received, and logs it if it is sound. */
static int dsp_accept(disparity_probe *p, const dsp_source *s, const unsigned char *reply, int64_t sent, int64_t received) {
    const unsigned char *id = reply + DSP_NTP_ID;
    int64_t arrived = dsp_unix_us(reply + DSP_NTP_RECEIVE), left = dsp_unix_us(reply + DSP_NTP_TRANSMIT);
    int64_t rtt = received - sent - (left - arrived);
    int leap = reply[0] >> 6, stratum = reply[1];
    dsp_record r = dsp_stamp(disparity_now(NULL), DSP_SYNC);
    char hub[24];
    if (stratum == 0) return memcmp(id, "DENY", 4) == 0 || memcmp(id, "RSTR", 4) == 0 ? DSP_GO_AWAY : DSP_SLOW_DOWN;
    if (leap == 3 || stratum > 15 || left < arrived || dsp_get32(reply + DSP_NTP_TRANSMIT) == 0) return DSP_NO_ANSWER;

    r.t_us = (sent + received) / 2;
    r.as.whole[0] = (arrived - sent + left - received) / 2;
    r.as.whole[1] = rtt > 0 ? rtt : 0;
    /* A hub marks its replies, so that nodes which reach it by different addresses name it alike. */
    snprintf(hub, sizeof hub, "disparity-%02x%02x%02x%02x", id[0], id[1], id[2], id[3]);
    dsp_enqueue(p, &r, stratum == 10 && id[0] == 0xFD ? hub : s->name, NULL);
    return DSP_ANSWERED;
}

static int dsp_exchange(disparity_probe *p, const dsp_source *s) {
    unsigned char request[DSP_NTP_SIZE] = {4 << 3 | 3}, reply[1024]; /* version 4, from a client */
    int64_t sent = dsp_clock_us();
    if (s->socket == DSP_NO_SOCKET) return DSP_NO_ANSWER;
    memcpy(request + DSP_NTP_TRANSMIT, &sent, sizeof sent); /* echoed, which tells this reply from a late one */
    if (send(s->socket, (const char *)request, sizeof request, 0) < 0) return DSP_NO_ANSWER;

    while (dsp_clock_us() - sent < 1000000 && !dsp_syncer_stopped(p)) {
        int size;
        if (!dsp_readable(s->socket, DSP_WAKE_MS)) continue;
        size = (int)recv(s->socket, (char *)reply, sizeof reply, 0);
        if (size < 0) break;
        if (size >= DSP_NTP_SIZE && (reply[0] & 7) == 4 && memcmp(reply + DSP_NTP_ORIGIN, &sent, sizeof sent) == 0) {
            return dsp_accept(p, s, reply, sent, dsp_clock_us());
        }
    }
    return DSP_NO_ANSWER;
}

static void dsp_pause(disparity_probe *p, int ms) {
    int64_t until = dsp_clock_us() + (int64_t)ms * 1000, left_ms;
    while ((left_ms = (until - dsp_clock_us() + 999) / 1000) > 0 && !dsp_syncer_stopped(p)) {
        dsp_sleep_ms(left_ms < DSP_WAKE_MS ? (int)left_ms : (int)DSP_WAKE_MS);
    }
}

static int dsp_max(int a, int b) { return a > b ? a : b; }

/* A lab's source is asked 8 times at once and then twice a second; anyone else's 4 times,
 * 2 s apart, and then every 64 s. Each kiss of death slows that down, and DENY or RSTR ends it. */
static void dsp_sync_loop(disparity_probe *p) {
    dsp_source s = dsp_connect(p);
    int asked, outcome = DSP_ANSWERED, failures = 0, floor_ms = 0;
    for (asked = 1; !dsp_syncer_stopped(p) && (outcome = dsp_exchange(p, &s)) != DSP_GO_AWAY; asked++) {
        int steady_ms = s.in_lab ? 500 : 64000;
        int gap_ms = asked >= (s.in_lab ? 8 : 4) ? steady_ms : s.in_lab ? 25 : 2000;
        if (outcome == DSP_SLOW_DOWN) floor_ms = 2 * dsp_max(dsp_max(floor_ms, steady_ms), 1000);
        if (floor_ms > 1024000) floor_ms = 1024000;
        dsp_pause(p, dsp_max(gap_ms, floor_ms));

        /* A name keeps its address while that answers, so that a pool does not mix several servers' clocks. */
        failures = outcome == DSP_NO_ANSWER ? failures + 1 : 0;
        if ((failures >= 4 || s.socket == DSP_NO_SOCKET) && !dsp_syncer_stopped(p)) {
            if (s.socket != DSP_NO_SOCKET) dsp_socket_close(s.socket);
            s = dsp_connect(p);
        }
    }
    if (s.socket != DSP_NO_SOCKET) dsp_socket_close(s.socket);
}

/* ---- Start and close ---- */

static char *dsp_copy(const char *text) {
    size_t size = strlen(text) + 1;
    char *copy = (char *)malloc(size);
    return copy ? (char *)memcpy(copy, text, size) : NULL;
}

/* A folder that cannot be made shows as a log that cannot be created. */
static void dsp_make_folders(const char *path) {
    char *copy = dsp_copy(path), *at = copy;
    while (at && (at = strpbrk(at + 1, DSP_SEPARATORS)) != NULL) {
        *at = '\0';
        dsp_make_folder(copy);
        *at = '/';
    }
    free(copy);
}

static int dsp_free(disparity_probe *p) {
    int failed = 0;
    if (p->file) {
        failed = ferror(p->file);
        failed |= fclose(p->file);
    }
    dsp_mutex_free(&p->mutex);
    free(p->waiting);
    free(p->spare);
    free(p->time_host);
    free(p);
    return failed ? -1 : 0;
}

/* Returns why the probe could not start, or NULL. */
static const char *dsp_open(disparity_probe *p, const disparity_config *c) {
    int syncs = c->time_host && *c->time_host;
    if (!c->path || !*c->path || !c->node || !*c->node) return "the probe needs a path and a node name";
    if (!c->role || (strcmp(c->role, "server") != 0 && strcmp(c->role, "client") != 0)) return "the role must be \"server\" or \"client\"";
    if (c->time_port < 0 || c->time_port > 65535) return "time_port must be from 0 to 65535";
    if (syncs && strchr(c->time_host, ':') && strchr(c->time_host, ':') == strrchr(c->time_host, ':')) {
        return "time_host takes no port: give that as time_port";
    }
    p->time_port = c->time_port ? c->time_port : (int)DSP_HUB_PORT;
    p->time_host = dsp_copy(syncs ? c->time_host : "");
    p->capacity = c->buffer_bytes ? c->buffer_bytes : (size_t)DSP_DEFAULT_BUFFER;
    p->waiting = (char *)malloc(p->capacity);
    p->spare = (char *)malloc(p->capacity);
    if (!p->time_host || !p->waiting || !p->spare) return "out of memory";

    dsp_make_folders(c->path);
    p->file = dsp_create_new(c->path);
    if (!p->file && errno == EEXIST) return "the log exists, and is never overwritten: move it or choose another path";
    if (!p->file) return "cannot create the log: choose a path in a folder that can be written";
    dsp_put_header(p->file, c);
    if (!dsp_thread_start(&p->writer, dsp_writer_main, p)) return "cannot start a thread";
    p->has_syncer = syncs && dsp_thread_start(&p->syncer, dsp_syncer_main, p);
    return NULL;
}

disparity_probe *disparity_start(const disparity_config *config, const char **error) {
    disparity_probe *p = (disparity_probe *)calloc(1, sizeof *p);
    const char *failure = "out of memory";
    if (p) {
        dsp_mutex_init(&p->mutex);
        failure = dsp_open(p, config);
        if (failure) dsp_free(p);
    }
    if (error) *error = failure;
    return failure ? NULL : p;
}

static void dsp_stop(disparity_probe *p, int *flag, dsp_thread thread) {
    dsp_lock(&p->mutex);
    *flag = 1;
    dsp_unlock(&p->mutex);
    dsp_thread_join(thread);
}

int disparity_close(disparity_probe *probe) {
    if (!probe) return 0;
    if (probe->has_syncer) dsp_stop(probe, &probe->stop_syncer, probe->syncer);
    dsp_stop(probe, &probe->stop_writer, probe->writer);
    return dsp_free(probe);
}

#endif /* DISPARITY_IMPLEMENTATION */
