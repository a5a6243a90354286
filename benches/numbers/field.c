// Squares and adds modulo 2^255 - 19, so many times.
#include <gmp.h>
#include <stdlib.h>

int main(int argc, char **argv) {
    mpz_t value, square, modulus;
    mpz_inits(value, square, modulus, NULL);
    mpz_set_ui(value, 3);
    mpz_ui_pow_ui(modulus, 2, 255);
    mpz_sub_ui(modulus, modulus, 19);
    for (long rounds = atol(argv[1]); rounds > 0; rounds--) {
        mpz_mul(square, value, value);
        mpz_add_ui(square, square, rounds);
        mpz_tdiv_r(value, square, modulus);
    }
    gmp_printf("%Zd\n", value);
    return 0;
}
