# Simulated annealing with 2-opt moves. It stands for any program that you already have.
#
#   awk -v seed=1 -v steps=100000 -f anneal.awk berlin52.tsp

/^ *EDGE_WEIGHT_TYPE.*EUC_2D/ { is_euclidean = 1 }
$1 ~ /_SECTION/ && $1 !~ /NODE_COORD/ { has_more = 1 }
NF >= 3 && $1 ~ /^[0-9]+$/ { x[n + 0] = $2; y[n + 0] = $3; n++ }

function distance(a, b) { return int(sqrt((x[a] - x[b]) ^ 2 + (y[a] - y[b]) ^ 2) + 0.5) }

# The same numbers in every AWK, which rand() does not give.
function uniform() { state = state * 16807 % 2147483647; return state / 2147483647 }

END {
    if (!is_euclidean || has_more || n < 4) {
        print "this needs four cities or more, of the type EUC_2D, and no other section" > "/dev/stderr"
        exit 1
    }
    state = 1 + seed % 2147483646
    for (i = 0; i < 3; i++) uniform()
    for (i = 0; i < n; i++) { j = int(uniform() * (i + 1)); tour[i] = tour[j]; tour[j] = i }
    for (i = 0; i < n; i++) total += distance(tour[i], tour[(i + 1) % n])
    best = total; history = "[0,1," best "]"
    temperature = 1 + total / n / 5; cooling = 0.01 ^ (1 / steps)
    for (step = 2; step <= steps; step++) {
        i = int(uniform() * (n - 2)); j = i + 2 + int(uniform() * (n - i - 2))
        a = tour[i]; b = tour[i + 1]; c = tour[j]; d = tour[(j + 1) % n]
        change = distance(a, c) + distance(b, d) - distance(a, b) - distance(c, d)
        if (change < -temperature * log(uniform())) {
            for (i++; i < j; i++) { city = tour[i]; tour[i] = tour[j]; tour[j--] = city }
            total += change; accepted++
            if (total < best) { best = total; history = history ",[0," step "," best "]" }
        }
        temperature *= cooling
    }
    printf "{\"fitness\": %d, \"evaluations\": %d, ", best, steps
    print "\"metrics\": {\"accepted\": " accepted / steps "}, \"history\": [" history "]}"
}
