#include "host/cores.h"

#include "base/memory.h"
#include "host/system.h"

#include <hwloc.h>

static hwloc_bitmap_t allowed_cpus(hwloc_topology_t machine, const int *pinned, size_t pinned_count)
{
    hwloc_bitmap_t allowed = hwloc_bitmap_alloc();
    for (size_t i = 0; i < pinned_count; i++) {
        hwloc_bitmap_set(allowed, (unsigned)pinned[i]);
    }
    if (!pinned_count && hwloc_get_cpubind(machine, allowed, HWLOC_CPUBIND_THREAD) != 0) {
        hwloc_bitmap_fill(allowed);
    }
    return allowed;
}

static void add_cores(hwloc_topology_t machine, hwloc_const_bitmap_t allowed, im_cores *cores)
{
    hwloc_obj_t last = NULL;
    for (hwloc_obj_t cpu = NULL; (cpu = hwloc_get_next_obj_by_type(machine, HWLOC_OBJ_PU, cpu));) {
        if (hwloc_bitmap_isset(allowed, cpu->os_index)) {
            hwloc_obj_t owner = hwloc_get_ancestor_obj_by_type(machine, HWLOC_OBJ_CORE, cpu);
            im_core *core = owner && owner == last ? &cores->items[cores->count - 1]
                                                   : IM_PUSH(cores->items, cores->count);
            *IM_PUSH(core->cpus, core->cpu_count) = (int)cpu->os_index;
            last = owner;
        }
    }
}

im_cores im_cores_find(const int *pinned, size_t pinned_count)
{
    im_cores cores = {0};
    hwloc_topology_t machine = NULL;
    if (hwloc_topology_init(&machine) == 0) {
        if (hwloc_topology_load(machine) == 0) {
            hwloc_bitmap_t allowed = allowed_cpus(machine, pinned, pinned_count);
            add_cores(machine, allowed, &cores);
            hwloc_bitmap_free(allowed);
        }
        hwloc_topology_destroy(machine);
    }
    cores.usable = im_system_usable_cores("", cores.count);
    return cores;
}

im_core im_cores_share(const im_cores *cores, size_t index, size_t shares)
{
    im_core share = {0};
    size_t each = cores->count / shares;
    for (size_t i = index * each; i < (index + 1) * each; i++) {
        for (size_t j = 0; j < cores->items[i].cpu_count; j++) {
            *IM_PUSH(share.cpus, share.cpu_count) = cores->items[i].cpus[j];
        }
    }
    return share;
}

void im_cores_free(im_cores *cores)
{
    for (size_t i = 0; i < cores->count; i++) {
        free(cores->items[i].cpus);
    }
    free(cores->items);
    *cores = (im_cores){0};
}
