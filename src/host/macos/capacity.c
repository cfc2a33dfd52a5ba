#include "host/capacity.h"

#if defined(__APPLE__)
#include <mach/mach.h>
#include <math.h>
#include <unistd.h>

double im_capacity_cpu_quota(const char *root)
{
    (void)root;
    return INFINITY;
}

uint64_t im_capacity_free_bytes(const char *root)
{
    (void)root;
    vm_statistics64_data_t pages = {0};
    mach_msg_type_number_t count = HOST_VM_INFO64_COUNT;
    mach_port_t host = mach_host_self();
    kern_return_t status = host_statistics64(host, HOST_VM_INFO64, (host_info64_t)&pages, &count);
    mach_port_deallocate(mach_task_self(), host);
    if (status != KERN_SUCCESS) {
        return (uint64_t)sysconf(_SC_PHYS_PAGES) * (uint64_t)sysconf(_SC_PAGESIZE);
    }
    /* Files' pages are given back on demand. Those read ahead are counted as free as well. */
    uint64_t spare = (uint64_t)pages.free_count + pages.external_page_count + pages.purgeable_count
                   - pages.speculative_count;
    return spare * vm_kernel_page_size;
}

double im_capacity_busy_ticks(const char *root)
{
    (void)root;
    natural_t cores = 0;
    processor_info_array_t info = NULL;
    mach_msg_type_number_t count = 0;
    mach_port_t host = mach_host_self();
    /* Core by core, since host_statistics gives a frequent caller old answers. */
    kern_return_t status =
        host_processor_info(host, PROCESSOR_CPU_LOAD_INFO, &cores, &info, &count);
    mach_port_deallocate(mach_task_self(), host);
    if (status != KERN_SUCCESS) {
        return NAN;
    }
    const processor_cpu_load_info_data_t *loads = (const processor_cpu_load_info_data_t *)info;
    double ticks = 0;
    for (natural_t i = 0; i < cores; i++) {
        const unsigned *own = loads[i].cpu_ticks;
        ticks += (double)own[CPU_STATE_USER] + own[CPU_STATE_NICE] + own[CPU_STATE_SYSTEM];
    }
    vm_deallocate(mach_task_self(), (vm_address_t)info, count * sizeof *info);
    return ticks;
}
#endif
