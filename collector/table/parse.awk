# Reads functions.txt, and expands each row into its forms. Function n, from 0 to count - 1, has
# name[n], plain[n], family[n], class[n], role[n], mode[n], rule[n], is_large[n] and arguments[n]:
# one word for each argument. The first `counted` functions are the ones that are measured.

BEGIN { count = 0 }

/^#/ || NF == 0 { next }

/^\[/ {
    section = substr($1, 2, length($1) - 2)
    next
}

section == "unwrapped" { next }

{
    for (form = 1; form <= length($2); form++) {
        letter = substr($2, form, 1)
        if (letter == "c")
            continue
        add_function(letter, "")
        if ($2 ~ /c/)
            add_function(letter, "_c")
    }
}

function add_function(letter, suffix) {
    name[count] = "MPI_" form_name($1, letter) suffix
    plain[count] = without_large_suffix(name[count])
    family[count] = without_large_suffix("MPI_" $1)
    class[count] = section
    role[count] = $3 == "-" ? "other" : $3
    mode[count] = form_mode(letter)
    rule[count] = $4
    is_large[count] = suffix != ""
    arguments[count] = form_arguments(letter)
    count++
    if (section != "forwarded")
        counted = count
}

function without_large_suffix(text) {
    sub(/_c$/, "", text)
    return text
}

function form_name(base, letter) {
    if (letter == "i" && match(base, /^(File|Comm|Session|Buffer)_/))
        return substr(base, 1, RLENGTH) "i" substr(base, RLENGTH + 1)
    if (letter == "i" || letter == "r")
        return toupper(letter) tolower(base)
    return base (letter == "p" ? "_init" : letter == "s" ? "_begin" : "")
}

function form_mode(letter) {
    if (letter == "b")
        return "blocking"
    return letter == "p" ? "persistent" : letter == "P" ? "partitioned" : "nonblocking"
}

# A status that a form lacks stays in the list as "no_status", because its rule still takes one.
function form_arguments(letter,    list, field, repeat, has_status) {
    has_status = letter == "b"
    for (field = 5; field <= NF; field++) {
        if ($field ~ /^[0-9]+$/)
            for (repeat = 0; repeat < $field + 0; repeat++)
                list = list " _"
        else if ($field == "_status")
            list = list (has_status ? " _" : "")
        else
            list = list " " ($field == "status" && !has_status ? "no_status" : $field)
    }
    if (letter == "p" && section == "collective")
        list = list " _"
    return list (letter ~ /[ipr]/ ? " request" : "")
}

function arity(n,    each) {
    return split(arguments[n], each) - (arguments[n] ~ /no_status/)
}
