/* Counts Costas arrays by the same search as examples/costas_compiled.py, or with -DBIT_SETS as
   costas_bit_sets.py. Usage: costas N */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

static int n, columns[32];
static uint64_t steps[32]; /* For each distance in rows: bit n + s is a step of s columns. */

static inline void toggle_steps(int row, int column) {
    for (int down = 1; down <= row; down++)
        steps[down] ^= 1ULL << (n + column - columns[row - down]);
}

static uint64_t count(int row);

static inline uint64_t count_below(int row, int column) {
    toggle_steps(row, column);
    columns[row] = column;
    uint64_t found = count(row + 1);
    toggle_steps(row, column);
    return found;
}

static uint64_t count(int row) {
    if (row == n) return 1;
    uint64_t found = 0;
#ifdef BIT_SETS
    uint64_t taken = 0;
    for (int down = 1; down <= row; down++) {
        int earlier = columns[row - down];
        taken |= 1ULL << earlier | steps[down] >> (n - earlier);
    }
    for (uint64_t free = ~taken & ((2ULL << n) - 2); free; free &= free - 1)
        found += count_below(row, __builtin_ctzll(free));
#else
    for (int column = 1; column <= n; column++) {
        int down = 1;
        for (; down <= row; down++) {
            int across = column - columns[row - down];
            if (across == 0 || steps[down] >> (n + across) & 1) break;
        }
        if (down > row) found += count_below(row, column);
    }
#endif
    return found;
}

int main(int argc, char **argv) {
    if (argc != 2 || (n = atoi(argv[1])) < 1 || n > 30) return 2;
    printf("%llu\n", (unsigned long long)count(0));
    return 0;
}
