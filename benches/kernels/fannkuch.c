// Flips the front of every permutation of n items until item 0 leads. Prints a checksum and the most flips.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void reverse(long *items, long low, long high) {
    for (; low < high; low++, high--) {
        long first = items[low];
        long last = items[high];
        items[low] = last;
        items[high] = first;
    }
}

static long flips(const long *start, long n) {
    long items[n];
    memcpy(items, start, sizeof items);
    long done = 0;
    for (; items[0] != 0; done++) reverse(items, 0, items[0]);
    return done;
}

// Moves the first item to position `end`.
static void rotate(long *items, long end) {
    long first = items[0];
    for (long at = 0; at < end; at++) items[at] = items[at + 1];
    items[end] = first;
}

static int advance(long *items, long *turns, long n) {
    for (long end = 1; end < n; end++) {
        rotate(items, end);
        if (++turns[end] <= end) return 1;
        turns[end] = 0;
    }
    return 0;
}

static void visit(long n) {
    long items[n], turns[n], sign = 1, checksum = 0, most = 0;
    for (long i = 0; i < n; i++) {
        items[i] = i;
        turns[i] = 0;
    }
    do {
        long count = flips(items, n);
        checksum += sign * count;
        most = count > most ? count : most;
        sign = -sign;
    } while (advance(items, turns, n));
    printf("%ld %ld\n", checksum, most);
}

int main(int argc, char **argv) {
    for (long round = 0; round < atol(argv[2]); round++) visit(atol(argv[1]));
    return 0;
}
