/* Modbus servers built on libmodbus, which shares nothing with the driver.
 *
 *   modbus-server tcp DEVICES LATENCY_MS   prints a free loopback port for each device, on one line
 *   modbus-server rtu PORT                 serves unit 1 on a serial port, and prints 0
 *
 * Device d holds the float32 (d + n / 4) at input register 2n, high word first. Its holding registers and coils
 * start at 0. It ends when its standard input closes.
 */
#include <arpa/inet.h>
#include <errno.h>
#include <modbus/modbus.h>
#include <netinet/tcp.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { REGISTERS = 10000 };

typedef struct {
    modbus_t *context;
    modbus_mapping_t *map;
    int socket;
} Endpoint;

static int latency_ms;

static void start(void *(*task)(void *), Endpoint endpoint) {
    Endpoint *copy = malloc(sizeof *copy);
    pthread_t thread;
    *copy = endpoint;
    pthread_create(&thread, NULL, task, copy);
    pthread_detach(thread);
}

static modbus_mapping_t *registers_of(int device) {
    modbus_mapping_t *map = modbus_mapping_new(100, 100, REGISTERS, REGISTERS);
    for (int n = 0; n < REGISTERS / 2; n++) {
        float value = device + n / 4.0f;
        uint32_t bits;
        memcpy(&bits, &value, sizeof bits);
        map->tab_input_registers[2 * n] = bits >> 16;
        map->tab_input_registers[2 * n + 1] = bits & 0xFFFF;
    }
    return map;
}

static void *answer(void *argument) {
    Endpoint *client = argument;
    uint8_t request[MODBUS_MAX_ADU_LENGTH];
    int size;
    while ((size = modbus_receive(client->context, request)) >= 0) {
        if (latency_ms) usleep(1000 * latency_ms);
        if (size) modbus_reply(client->context, request, size, client->map);
    }
    modbus_close(client->context);
    modbus_free(client->context);
    free(client);
    return NULL;
}

static void *accept_clients(void *argument) {
    Endpoint *listener = argument;
    int client, on = 1;
    while ((client = accept(listener->socket, NULL, NULL)) >= 0) {
        modbus_t *context = modbus_new_tcp("127.0.0.1", 0);
        setsockopt(client, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
        modbus_set_socket(context, client);
        start(answer, (Endpoint){context, listener->map, client});
    }
    return NULL;
}

static int fail(void) {
    fprintf(stderr, "modbus-server: %s\n", modbus_strerror(errno));
    return 1;
}

int main(int argc, char **argv) {
    if (argc == 3 && !strcmp(argv[1], "rtu")) {
        modbus_t *context = modbus_new_rtu(argv[2], 9600, 'N', 8, 1);
        if (!context || modbus_set_slave(context, 1) || modbus_connect(context)) return fail();
        start(answer, (Endpoint){context, registers_of(0), 0});
        printf("0");
    } else if (argc == 4 && !strcmp(argv[1], "tcp")) {
        latency_ms = atoi(argv[3]);
        for (int device = 0; device < atoi(argv[2]); device++) {
            modbus_t *context = modbus_new_tcp("127.0.0.1", 0);
            struct sockaddr_in address;
            socklen_t size = sizeof address;
            int listener = modbus_tcp_listen(context, 16);
            if (listener < 0 || getsockname(listener, (struct sockaddr *)&address, &size)) return fail();
            start(accept_clients, (Endpoint){context, registers_of(device), listener});
            printf("%d ", ntohs(address.sin_port));
        }
    } else {
        fprintf(stderr, "usage: modbus-server tcp DEVICES LATENCY_MS | rtu PORT\n");
        return 2;
    }
    printf("\n");
    fflush(stdout);
    while (getchar() != EOF) {}
    return 0;
}
