#include "collector/front/weak.h"

#include "collector/front/scope.h"

#include <dlfcn.h>
#include <link.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

/* A loaded object, and the references to symbols that the dynamic linker has filled in there. */
struct object {
    unsigned to_skip, seen; /* objects in the dynamic linker's list */
    char *path;
    uintptr_t base;
    const Elf64_Phdr *parts, *parts_end;
    const Elf64_Rela *references, *references_end;
    const Elf64_Sym *symbols;
    const char *names;
};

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

/* NULL unless the reference is a weak one to an MPI name. */
static const char *weak_name(const struct object *object, const Elf64_Rela *reference)
{
    const Elf64_Sym *symbol = &object->symbols[ELF64_R_SYM(reference->r_info)];
    if (ELF64_ST_BIND(symbol->st_info) != STB_WEAK || symbol->st_shndx != SHN_UNDEF)
        return NULL;
    const char *name = object->names + symbol->st_name;
    return strncmp(name + (*name == 'P'), "MPI_", strlen("MPI_")) == 0 ? name : NULL;
}

/* Stops at the next object with such a reference. Nothing may be looked up from in here, because
 * dlopen() in another thread takes the dynamic linker's locks in the other order. */
static int find_prober(struct dl_phdr_info *loaded, size_t size, void *context)
{
    struct object *object = context;
    (void)size;
    if (object->seen++ < object->to_skip)
        return 0;
    object->base = loaded->dlpi_addr;
    object->parts = loaded->dlpi_phdr;
    object->parts_end = loaded->dlpi_phdr + loaded->dlpi_phnum;
    object->symbols = dynamic_table(object, DT_SYMTAB);
    object->names = dynamic_table(object, DT_STRTAB);
    const Elf64_Rela *all = dynamic_table(object, DT_RELA);
    if (!all || !object->symbols || !object->names)
        return 0;
    object->references = all + dynamic_value(object, DT_RELACOUNT); /* those have no symbol */
    object->references_end = all + dynamic_value(object, DT_RELASZ) / sizeof *all;
    for (; object->references < object->references_end; object->references++)
        if (weak_name(object, object->references))
            return (object->path = strdup(loaded->dlpi_name)) != NULL;
    return 0;
}

/* The dynamic linker has made the whole pages of PT_GNU_RELRO read-only. */
static void make_null(const struct object *object, void **slot)
{
    const uintptr_t page_bytes = (uintptr_t)getpagesize(), address = (uintptr_t)slot;
    const uintptr_t page = address - address % page_bytes;
    bool is_data = false, is_protected = false;
    for (const Elf64_Phdr *part = object->parts; part < object->parts_end; part++) {
        uintptr_t start = object->base + part->p_vaddr, end = start + part->p_memsz;
        if (part->p_type == PT_LOAD && part->p_flags & PF_W)
            is_data |= start <= address && address < end;
        if (part->p_type == PT_GNU_RELRO)
            is_protected |= start < page + page_bytes && page + page_bytes <= end;
    }
    if (!is_data ||
        (is_protected && mprotect(pointer_to(page), page_bytes, PROT_READ | PROT_WRITE) != 0))
        return;
    *slot = NULL;
    if (is_protected)
        mprotect(pointer_to(page), page_bytes, PROT_READ);
}

static bool is_defined(void *handle, const char *name)
{
    return (handle && dlsym(handle, name)) || scope_find(NULL, name);
}

static void withdraw_from(const struct object *object, void *handle)
{
    static const char own_data;
    const char *own_path = object_path(&own_data);
    for (const Elf64_Rela *at = object->references; at < object->references_end; at++) {
        const char *name = weak_name(object, at);
        void **slot = pointer_to(object->base + at->r_offset);
        if (name && at->r_offset % sizeof *slot == 0 && *slot && !is_defined(handle, name) &&
            object_path(*slot) == own_path)
            make_null(object, slot);
    }
}

void weak_references_withdraw(void)
{
    static atomic_flag is_at_work = ATOMIC_FLAG_INIT; /* two would protect each other's pages */
    if (atomic_flag_test_and_set(&is_at_work))
        return;
    for (struct object object = {0}; dl_iterate_phdr(find_prober, &object);
         object = (struct object){.to_skip = object.seen}) {
        bool is_executable = !*object.path;
        void *handle = is_executable ? NULL : dlopen(object.path, RTLD_LAZY | RTLD_NOLOAD);
        if ((is_executable || handle) && is_defined(handle, "MPI_Init"))
            withdraw_from(&object, handle);
        if (handle)
            dlclose(handle);
        else if (!is_executable)
            dlerror();
        free(object.path);
    }
    atomic_flag_clear(&is_at_work);
}
