/* Counts by the same search as `Strangers` in counted.py, with -DROWS as its `Kings`, or with -DCELLS
   as its `KingsByCell`. The hash table has linear probing and huge pages, and doubles when it is half
   full. Usage: memo N */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>

#if defined ROWS || defined CELLS
typedef unsigned __int128 Count;
#else
typedef uint64_t Count;
#endif
typedef struct { uint64_t key; Count count; } Entry; /* No key is 0, but that of the root. */

static Entry *table;
static int n, bits;
static uint64_t entries;

static inline Entry *find(uint64_t key) {
    uint64_t hash = key * 0x9E3779B97F4A7C15;
    uint64_t slot = (hash ^ hash >> 32) * 0x9E3779B97F4A7C15 >> (64 - bits);
    while (table[slot].key && table[slot].key != key) slot = (slot + 1) & ((1ULL << bits) - 1);
    return table + slot;
}

static void grow(void) {
    Entry *old = table;
    uint64_t slots = old ? 1ULL << bits : 0;
    bits = old ? bits + 1 : 14;
    table = mmap(0, sizeof(Entry) << bits, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANON, -1, 0);
#ifdef MADV_HUGEPAGE
    madvise(table, sizeof(Entry) << bits, MADV_HUGEPAGE);
#endif
    for (uint64_t slot = 0; slot < slots; slot++)
        if (old[slot].key) *find(old[slot].key) = old[slot];
    if (old) munmap(old, sizeof(Entry) * slots);
}

static inline Count remembered(uint64_t key, Count count) {
    if (key) *find(key) = (Entry){key, count};
    if (++entries > 1ULL << (bits - 1)) grow();
    return count;
}

#ifdef ROWS
static uint64_t rows[1 << 16];
static int row_count;

static Count count(int depth, uint64_t above) {
    if (depth == n) return 1;
    uint64_t key = above << 8 | depth, attacked = above | above << 1 | above >> 1;
    Entry *entry = find(key);
    if (entry->key) return entry->count;
    Count found = 0;
    for (int at = 0; at < row_count; at++)
        if (!(rows[at] & attacked)) found += count(depth + 1, rows[at]);
    return remembered(key, found);
}
#elif defined CELLS
static Count count(int cell, int column, uint64_t last) {
    if (cell == n * n) return 1;
    uint64_t key = last << 10 | cell, neighbours = 1ULL << (n - 1);
    Entry *entry = find(key);
    if (entry->key) return entry->count;
    if (column > 0) neighbours |= 1 | 1ULL << n;
    if (column < n - 1) neighbours |= 1ULL << (n - 2);
    int next = column < n - 1 ? column + 1 : 0;
    uint64_t shifted = last << 1 & ((2ULL << n) - 1);
    Count found = count(cell + 1, next, shifted);
    if (!(last & neighbours)) found += count(cell + 1, next, shifted | 1);
    return remembered(key, found);
}
#else
static Count count(int depth, uint64_t last, uint64_t used) {
    if (depth == n) return 1;
    uint64_t key = last << 30 | used;
    Entry *entry = find(key);
    if (entry->key) return entry->count;
    Count found = 0;
    for (uint64_t free = ~(used | last << 1 | last >> 1) & ((1ULL << n) - 1); free; free &= free - 1)
        found += count(depth + 1, free & -free, used | (free & -free));
    return remembered(key, found);
}
#endif

static void print(Count number) {
    if (number > 9) print(number / 10);
    putchar('0' + number % 10);
}

int main(int argc, char **argv) {
    if (argc != 2 || (n = atoi(argv[1])) < 1 || n > 20) return 2;
    grow();
#ifdef ROWS
    for (uint64_t row = 0; row < 1ULL << n; row++)
        if (!(row & row << 1)) rows[row_count++] = row;
    print(count(0, 0));
#else
    print(count(0, 0, 0));
#endif
    putchar('\n');
    return 0;
}
