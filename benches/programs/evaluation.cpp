// The twin of evaluation.resid.
#include <cstdio>

constexpr bool is_prime(long n) {
    for (long divisor = 2; divisor * divisor <= n; divisor++) {
        if (n % divisor == 0) return false;
    }
    return true;
}

constexpr long count_primes(long limit) {
    long found = 0;
    for (long n = 2; n != limit; n++) {
        found = is_prime(n) ? found + 1 : found;
    }
    return found;
}

int main() {
    constexpr long count = count_primes(60000);
    std::printf("%ld\n", count);
}
