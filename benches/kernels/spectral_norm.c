// The spectral norm of an n by n corner of an infinite matrix, by the power method.
#include <math.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

static double entry(long i, long j) { return 1.0 / (double)((i + j) * (i + j + 1) / 2 + i + 1); }

static double row_times(const double *v, long n, bool transposed, long i) {
    double sum = 0.0;
    for (long j = 0; j < n; j++) {
        double factor = transposed ? entry(j, i) : entry(i, j);
        sum = sum + factor * v[j];
    }
    return sum;
}

static double *times(const double *v, long n, bool transposed) {
    double *product = malloc(n * sizeof *product);
    for (long i = 0; i < n; i++) product[i] = row_times(v, n, transposed, i);
    return product;
}

static double *times_square(const double *v, long n) {
    double *half = times(v, n, false);
    double *whole = times(half, n, true);
    free(half);
    return whole;
}

static double *iterate(double *v, long n, long rounds) {
    for (; rounds > 0; rounds--) {
        double *next = times_square(v, n);
        free(v);
        v = next;
    }
    return v;
}

static double dot(const double *u, const double *v, long n) {
    double sum = 0.0;
    for (long i = 0; i < n; i++) sum = sum + u[i] * v[i];
    return sum;
}

int main(int argc, char **argv) {
    long n = atol(argv[1]);
    double *ones = malloc(n * sizeof *ones);
    for (long i = 0; i < n; i++) ones[i] = 1.0;
    double *v = iterate(ones, n, 19);
    double *u = times_square(v, n);
    printf("%.9f\n", sqrt(dot(u, v, n) / dot(v, v, n)));
    return 0;
}
