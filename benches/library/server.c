// The same answers from a plain poll loop, which checks nothing and keeps no time limits.

#define _GNU_SOURCE
#include <arpa/inet.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum { MOST = 256, ROOM = 8192 };

static struct pollfd sockets[MOST];
static struct { char bytes[ROOM]; size_t length; } inputs[MOST];

// Gives 0 once the connection is over.
static int attend(int at) {
    char *bytes = inputs[at].bytes, *end;
    size_t *length = &inputs[at].length;
    ssize_t got = read(sockets[at].fd, bytes + *length, ROOM - *length);
    if (got <= 0) return 0;
    *length += got;
    while ((end = memmem(bytes, *length, "\r\n\r\n", 4))) {
        char *path = strchr(bytes, ' ') + 1, reply[ROOM + 128];
        int path_length = strchr(path, ' ') - path;
        int size = sprintf(reply,
                           "HTTP/1.1 200 OK\r\nContent-Type: text/plain\r\nContent-Length: %d\r\n\r\nhello %.*s\n",
                           path_length + 7, path_length, path);
        if (write(sockets[at].fd, reply, size) != size) return 0;
        *length -= end + 4 - bytes;
        memmove(bytes, end + 4, *length);
    }
    return 1;
}

int main(void) {
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    socklen_t size = sizeof address;
    int listener = socket(AF_INET, SOCK_STREAM, 0), count = 1, on = 1;
    if (bind(listener, (struct sockaddr *)&address, size) || listen(listener, MOST)) return 1;
    getsockname(listener, (struct sockaddr *)&address, &size);
    printf("%d\n", ntohs(address.sin_port));
    fflush(stdout);
    sockets[0] = (struct pollfd){listener, POLLIN, 0};
    while (poll(sockets, count, -1) > 0) {
        for (int at = count - 1; at > 0; at--) {
            if (sockets[at].revents && !attend(at)) {
                close(sockets[at].fd);
                sockets[at] = sockets[--count];
                inputs[at] = inputs[count];
            }
        }
        if (sockets[0].revents && count < MOST) {
            inputs[count].length = 0;
            sockets[count] = (struct pollfd){accept(listener, NULL, NULL), POLLIN, 0};
            setsockopt(sockets[count++].fd, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
        }
    }
    return 1;
}
