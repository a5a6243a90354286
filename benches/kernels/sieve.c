// Counts the primes below a limit with the sieve of Eratosthenes, so many times.
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void strike(bool *is_prime, long size, long multiple, long step) {
    for (; multiple < size; multiple += step) is_prime[multiple] = false;
}

static void sift(bool *is_prime, long size) {
    for (long n = 2; n * n < size; n++) {
        if (is_prime[n]) strike(is_prime, size, n * n, n);
    }
}

static long count(const bool *is_prime, long size) {
    long found = 0;
    for (long n = 2; n < size; n++) found += is_prime[n] ? 1 : 0;
    return found;
}

int main(int argc, char **argv) {
    long limit = atol(argv[1]);
    for (long round = 0; round < atol(argv[2]); round++) {
        long size = limit + round;
        bool *is_prime = malloc(size);
        memset(is_prime, true, size);
        sift(is_prime, size);
        printf("%ld\n", count(is_prime, size));
        free(is_prime);
    }
    return 0;
}
