/* The plain bitmask count of n queens, with mirror symmetry.
 *
 *     cc -O3 -march=native -o queens queens.c && ./queens 16
 */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

static uint32_t full;

/* The solutions whose next queen is on one of `choices`. The other masks are that row's attacks. */
static uint64_t count(uint32_t choices, uint32_t columns, uint32_t leftward, uint32_t rightward)
{
    uint64_t total = 0;
    while (choices) {
        uint32_t queen = choices & -choices;
        uint32_t c = columns | queen, l = (leftward | queen) >> 1, r = (rightward | queen) << 1;
        uint32_t open = full & ~(c | l | r);
        choices ^= queen;
        if (open)
            total += count(open, c, l, r);
        else
            total += c == full;
    }
    return total;
}

int main(int argc, char **argv)
{
    int n = argc == 2 ? atoi(argv[1]) : 0;
    if (n < 1 || n > 27) {
        fputs("usage: queens N, with N from 1 to 27\n", stderr);
        return 2;
    }
    full = (UINT32_C(1) << n) - 1;
    uint32_t middle = UINT32_C(1) << n / 2;
    uint64_t total = 2 * count(middle - 1, 0, 0, 0);
    if (n % 2)
        total += count(middle, 0, 0, 0);
    printf("%" PRIu64 "\n", total);
    return 0;
}
