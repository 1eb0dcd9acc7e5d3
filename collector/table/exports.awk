# Writes exports.c: MPI_x and PMPI_x for every function. Each takes its arguments as machine words,
# so it needs no mpi.h and suits every ABI, and jumps to the entry of its route.
#
# While a route has no entry, the call goes to detour_N, N being its number of arguments. There the
# route argument is the route itself, so one detour serves all names, and the exports stay a few bytes each.

END {
    print "/* Made from collector/table/functions.txt. */"
    print "#include \"collector/front/routes.h\"\n\n#include <stdatomic.h>\n"
    for (n = 0; n < count; n++) {
        if (!(arity(n) in has_detour))
            print_detour(arity(n))
        print_export(name[n], 2 * n, arity(n))
        print_export("P" name[n], 2 * n + 1, arity(n))
    }
}

# "PREFIXa1, PREFIXa2, " and so on.
function words(prefix, total,    list, i) {
    for (i = 1; i <= total; i++)
        list = list prefix "a" i ", "
    return list
}

function print_detour(total) {
    has_detour[total]
    printf "typedef int (*entry_%d)(%sroute_arg);\n", total, words("word ", total)
    printf "static __attribute__((noinline)) int detour_%d(%sroute_arg via, route_arg caller)\n{\n",
        total, words("word ", total)
    print "    const struct route *route = route_find(route_of(via) - routes, route_of(caller));"
    print "    code entry = route->entry;"
    printf "    return ((entry_%d)(entry ? entry : route->next))(%sroute_arg_for(route));\n}\n\n", total,
        words("", total)
}

function print_export(symbol, route, total,    parameters) {
    parameters = words("word ", total)
    sub(/, $/, "", parameters)
    printf "__attribute__((visibility(\"default\"))) int %s(%s)\n{\n", symbol,
        total ? parameters : "void"
    printf "    code entry = atomic_load_explicit(&routes[%d].entry, memory_order_acquire);\n", route
    printf "    route_arg via = route_arg_for(&routes[%d]);\n", route
    print "    if (__builtin_expect(entry != 0, 1))"
    printf "        return ((entry_%d)entry)(%svia);\n", total, words("", total)
    printf "    return detour_%d(%svia, route_arg_for(__builtin_return_address(0)));\n}\n\n", total,
        words("", total)
}
