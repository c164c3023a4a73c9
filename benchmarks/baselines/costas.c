/* Counts Costas arrays by the same search as examples/costas_compiled.py. Usage: costas N */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

static int n, columns[32];
static uint64_t steps[32]; /* For each distance in rows: bit n + s is a step of s columns. */

static inline void toggle_steps(int row, int column) {
    for (int down = 1; down <= row; down++)
        steps[down] ^= 1ULL << (n + column - columns[row - down]);
}

static uint64_t count(int row) {
    if (row == n) return 1;
    uint64_t taken = 0, found = 0;
    for (int down = 1; down <= row; down++) {
        int earlier = columns[row - down];
        taken |= 1ULL << earlier | steps[down] >> (n - earlier);
    }
    for (uint64_t free = ~taken & ((2ULL << n) - 2); free; free &= free - 1) {
        int column = __builtin_ctzll(free);
        toggle_steps(row, column);
        columns[row] = column;
        found += count(row + 1);
        toggle_steps(row, column);
    }
    return found;
}

int main(int argc, char **argv) {
    if (argc != 2 || (n = atoi(argv[1])) < 1 || n > 30) return 2;
    printf("%llu\n", (unsigned long long)count(0));
    return 0;
}
