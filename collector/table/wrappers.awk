# Writes wrappers.c, which is compiled once for each MPI ABI. Functions with the same arguments,
# rule and mode share a wrapper; the route argument tells it which one was called.

BEGIN {
    TYPES["count"] = TYPES["partitions"] = TYPES["tag"] = "int"
    TYPES["dest"] = TYPES["source"] = TYPES["target"] = TYPES["root"] = "int"
    TYPES["counts"] = "const int *"
    TYPES["large"] = "MPI_Count"
    TYPES["type"] = "MPI_Datatype"
    TYPES["types"] = "const MPI_Datatype *"
    TYPES["comm"] = "MPI_Comm"
    TYPES["newcomm"] = "MPI_Comm *"
    TYPES["op"] = "MPI_Op"
    TYPES["buffer"] = "const void *"
    TYPES["label"] = "const char *"
    TYPES["file"] = "MPI_File"
    TYPES["status"] = "MPI_Status *"
    TYPES["request"] = TYPES["requests"] = "MPI_Request *"
    TYPES["message"] = TYPES["taken"] = "MPI_Message *"
    LARGE_TYPES["count"] = "MPI_Count"
    LARGE_TYPES["counts"] = "const MPI_Count *"
}

END {
    print "/* Made from collector/table/functions.txt. */"
    print "#include \"collector/mpi/wrappers.h\"\n"
    for (n = 0; n < counted; n++)
        wrapper[n] = rule[n] ~ /^=/ ? "wrap_" substr(rule[n], 2) : shared_wrapper(n)
    print "const code wrappers[COUNTED_FUNCTIONS] = {"
    for (n = 0; n < counted; n++)
        printf "    [ID_%s] = (code)%s,\n", name[n], wrapper[n]
    print "};"
}

function type_of(argument, n) {
    sub(/^send_/, "", argument)
    if (is_large[n] && argument in LARGE_TYPES)
        return LARGE_TYPES[argument]
    if (argument in TYPES)
        return TYPES[argument]
    print "functions.txt: " name[n] " has an argument of no known type: " argument >"/dev/stderr"
    exit 1
}

# Sets `parameters`, `passed` (to MPI) and `given` (to the rule).
function list_arguments(n,    total, words, i, argument) {
    parameters = passed = given = ""
    total = split(arguments[n], words)
    for (i = 1; i <= total; i++) {
        argument = words[i] == "_" ? "a" i : words[i]
        if (argument == "no_status") {
            given = given ", NULL"
            continue
        }
        parameters = parameters (words[i] == "_" ? "word" : type_of(argument, n)) " " argument ", "
        passed = passed (passed == "" ? "" : ", ") argument
        if (argument ~ /counts$/)
            given = given ", COUNTS(" argument ")"
        else if (argument == "taken")
            given = given ", message"
        else if (words[i] != "_" && argument != "request")
            given = given ", " argument
    }
}

function shared_wrapper(n,    key) {
    list_arguments(n)
    key = parameters SUBSEP rule[n] SUBSEP (rule[n] == "-" ? "" : mode[n])
    if (!(key in wrapper_of)) {
        print_wrapper(n, wrapper_of[key] = "like_" name[n])
        if (has_shape(n))
            print_repeater(n, wrapper_of[key] = "again_" name[n], "like_" name[n])
    }
    return wrapper_of[key]
}

# The calls that programs make by the million have the hot path inline.
function is_hot(n) {
    if (class[n] == "collective")
        return mode[n] == "blocking" && !is_large[n] && rule[n] !~ /[vw]$|neighbor/
    return class[n] == "p2p" && rule[n] ~ /^(send|receive|sendrecv)$/
}

function has_shape(n) {
    return rule[n] ~ /^(send|allreduce)$/ || (rule[n] == "receive" && mode[n] != "blocking")
}

function print_head(symbol, attribute,    signature) {
    signature = parameters
    sub(/, $/, "", signature)
    if (attribute)
        printf "__attribute__((%s))\n", attribute
    printf "static int %s(%sroute_arg via)\n{\n", symbol, parameters
    printf "    int (*next)(%s) = NEXT(via);\n", signature == "" ? "void" : signature
}

function print_call(n, style) {
    printf "    int result = next(%s);\n    call_stop%s(&call);\n", passed, style
    print "    if (unlikely(result != MPI_SUCCESS))\n        return result;"
    if (passed ~ /request$/)
        printf "    call_made_request%s(&call, WORD(*request));\n", style
    if (rule[n] != "-")
        printf "    rule_%s(&call%s);\n", rule[n], given
    print "    return result;\n}\n"
}

# "cold" here means small.
function print_wrapper(n, symbol,    style) {
    style = is_hot(n) ? "" : "_compactly"
    print_head(symbol, !is_hot(n) ? "cold" : has_shape(n) ? "noinline" : "")
    print "    struct thread *self = THREAD_IF_OUTERMOST();"
    printf "    if (!self)\n        return next(%s);\n", passed
    if (passed ~ /status/)
        print "    MPI_Status own;\n    status = status == MPI_STATUS_IGNORE ? &own : status;"
    if (passed ~ /taken/)
        print "    word message = taken ? WORD(*taken) : 0;"
    printf "    CALL call = call_start%s(self, via, MODE_%s);\n", style, toupper(mode[n])
    print_call(n, style)
}

# A shorter via for a call that repeats the arguments of an earlier one. The others go to `general`.
function print_repeater(n, symbol, general,    peer) {
    peer = rule[n] == "send" ? "dest" : rule[n] == "receive" ? "source" : ""
    print_head(symbol)
    print "    struct thread *self = this_thread;"
    print "    const struct shape *shape = shape_if_repeat(self, via, count, type, comm);"
    printf "    if (unlikely(!shape%s))\n", peer ? " || " peer " == MPI_PROC_NULL" : ""
    printf "        return %s(%s, via);\n", general, passed
    printf "    CALL call = CALL_REPEAT(self, shape, via, MODE_%s);\n", toupper(mode[n])
    print_call(n, "")
}
