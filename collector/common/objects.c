#include "collector/common/objects.h"

#include <link.h>
#include <pthread.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static void *pointer_to(uintptr_t address)
{
    return (void *)address; /* NOLINT(performance-no-int-to-ptr): ELF has only numbers */
}

static uintptr_t dynamic_value(const struct object *object, Elf64_Sxword tag)
{
    for (const Elf64_Phdr *part = object->parts; part < object->parts_end; part++) {
        if (part->p_type != PT_DYNAMIC)
            continue;
        for (const Elf64_Dyn *entry = pointer_to(object->base + part->p_vaddr); entry->d_tag;
             entry++)
            if (entry->d_tag == tag)
                return entry->d_un.d_val;
    }
    return 0;
}

/* The dynamic linker adds the base to these on some processors only. */
static const void *dynamic_table(const struct object *object, Elf64_Sxword tag)
{
    uintptr_t address = dynamic_value(object, tag);
    return pointer_to(address && address < object->base ? object->base + address : address);
}

static void find_references(struct object *object)
{
    object->symbols = dynamic_table(object, DT_SYMTAB);
    object->names = dynamic_table(object, DT_STRTAB);
    if (!object->symbols || !object->names)
        return;
    if ((object->addresses = dynamic_table(object, DT_RELA))) {
        size_t relative = dynamic_value(object, DT_RELACOUNT); /* these have no symbol */
        object->addresses += relative;
        object->address_count = dynamic_value(object, DT_RELASZ) / sizeof(Elf64_Rela) - relative;
    }
    object->reference_count = object->address_count;
    if ((object->calls = dynamic_table(object, DT_JMPREL)))
        object->reference_count += dynamic_value(object, DT_PLTRELSZ) / sizeof(Elf64_Rela);
}

struct visitor {
    bool (*visit)(const struct object *, void *);
    void *context;
};

static int visit_loaded(struct dl_phdr_info *loaded, size_t size, void *context)
{
    const struct visitor *visitor = context;
    (void)size;
    struct object object = {.path = loaded->dlpi_name,
                            .base = loaded->dlpi_addr,
                            .parts = loaded->dlpi_phdr,
                            .parts_end = loaded->dlpi_phdr + loaded->dlpi_phnum};
    find_references(&object);
    return visitor->visit(&object, visitor->context);
}

bool objects_find(bool (*visit)(const struct object *, void *), void *context)
{
    return dl_iterate_phdr(visit_loaded, &(struct visitor){visit, context});
}

static struct span span_of(const struct object *object, const Elf64_Phdr *part)
{
    uintptr_t start = object->base + part->p_vaddr;
    return (struct span){start, start + part->p_memsz};
}

struct span object_code(const struct object *object)
{
    struct span code = {0};
    for (const Elf64_Phdr *part = object->parts; part < object->parts_end; part++) {
        if (part->p_type != PT_LOAD || !(part->p_flags & PF_X))
            continue;
        struct span span = span_of(object, part); /* ELF has them in ascending order */
        code = (struct span){code.end ? code.start : span.start, span.end};
    }
    return code;
}

struct search {
    const void *address;
    struct object *found;
};

static bool holds_address(const struct object *object, void *context)
{
    const struct search *search = context;
    *search->found = *object;
    return span_holds(object_code(object), search->address);
}

bool object_at(const void *address, struct object *object)
{
    return objects_find(holds_address, &(struct search){address, object});
}

struct reference object_reference(const struct object *object, size_t index)
{
    const Elf64_Rela *entry = index < object->address_count
                                  ? &object->addresses[index]
                                  : &object->calls[index - object->address_count];
    size_t symbol = ELF64_R_SYM(entry->r_info);
    bool is_pointer = symbol != STN_UNDEF && entry->r_offset % sizeof(void *) == 0;
    return (struct reference){is_pointer ? pointer_to(object->base + entry->r_offset) : NULL,
                              &object->symbols[symbol]};
}

const char *reference_mpi_name(const struct object *object, struct reference reference)
{
    if (!reference.slot || reference.symbol->st_shndx != SHN_UNDEF)
        return NULL;
    const char *name = object->names + reference.symbol->st_name;
    return strncmp(name + (*name == 'P'), "MPI_", strlen("MPI_")) == 0 ? name : NULL;
}

/* The dynamic linker has made the whole pages of PT_GNU_RELRO read-only. */
void reference_set(const struct object *object, struct reference reference, void *address)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; /* or two would undo each other */
    const size_t page_bytes = (size_t)getpagesize();
    char *page = (char *)reference.slot - (uintptr_t)reference.slot % page_bytes;
    bool is_data = false, is_protected = false;
    for (const Elf64_Phdr *part = object->parts; part < object->parts_end; part++) {
        if (part->p_type == PT_LOAD && part->p_flags & PF_W)
            is_data |= span_holds(span_of(object, part), reference.slot);
        if (part->p_type == PT_GNU_RELRO)
            is_protected |= span_holds(span_of(object, part), page + page_bytes - 1);
    }
    pthread_mutex_lock(&lock);
    if (is_data && (!is_protected || mprotect(page, page_bytes, PROT_READ | PROT_WRITE) == 0)) {
        *reference.slot = address;
        if (is_protected)
            mprotect(page, page_bytes, PROT_READ);
    }
    pthread_mutex_unlock(&lock);
}
