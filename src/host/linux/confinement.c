#include "host/confinement.h"

#if defined(__linux__)
#include "base/memory.h"
#include "host/linux/probe.h"

#include <errno.h>
#include <linux/audit.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

#if defined(__x86_64__)
#define OWN_ARCHITECTURE AUDIT_ARCH_X86_64
#elif defined(__aarch64__)
#define OWN_ARCHITECTURE AUDIT_ARCH_AARCH64
#endif

#if defined(OWN_ARCHITECTURE)
#define LOAD(field) BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, field))
#define UNLESS(value, skip) BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, value, 0, skip)
#define ANSWER(code) BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | (code))
#define ALLOW BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)
#define SKIP(call, code) UNLESS(SYS_##call, 1), ANSWER(code)
#define NO_WAKING(call, at)                                                                        \
    UNLESS(SYS_##call, 4), LOAD(args[at]), UNLESS(SIGCONT, 1), ANSWER(EPERM), ALLOW

bool im_confinement_enter(void)
{
    struct sock_filter rules[] = {
        /* The 32-bit calling conventions have numbers of their own. */
        LOAD(arch),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, OWN_ARCHITECTURE, 1, 0),
        ANSWER(ENOSYS),
        LOAD(nr),
        BPF_JUMP(BPF_JMP | BPF_JGE | BPF_K, 1U << 30, 0, 1),
        ANSWER(ENOSYS),
        SKIP(setsid, 0),
        SKIP(setpgid, 0),
        SKIP(timer_create, ENOSYS),
        NO_WAKING(kill, 1),
        NO_WAKING(tkill, 1),
        NO_WAKING(tgkill, 2),
        NO_WAKING(rt_sigqueueinfo, 1),
        NO_WAKING(rt_tgsigqueueinfo, 2),
        NO_WAKING(pidfd_send_signal, 1),
        ALLOW,
    };
    const struct sock_fprog filter = {IM_COUNT(rules), rules};
    /* Without SPEC_ALLOW, older kernels turn on a mitigation that slows the code being timed. */
    return prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0
        && syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER,
                   SECCOMP_FILTER_FLAG_TSYNC | SECCOMP_FILTER_FLAG_SPEC_ALLOW, &filter)
               == 0;
}
#else
bool im_confinement_enter(void)
{
    return false;
}
#endif

bool im_confinement_read(pid_t pid, uint64_t address, void *into, size_t size)
{
    /* One call moves at most 2 GB. */
    for (size_t done = 0; done < size;) {
        const struct iovec ours = {(uint8_t *)into + done, size - done};
        /* NOLINTNEXTLINE(performance-no-int-to-ptr): an address in another process */
        const struct iovec theirs = {(void *)(uintptr_t)(address + done), size - done};
        ssize_t moved = process_vm_readv(pid, &ours, 1, &theirs, 1, 0);
        if (moved <= 0) {
            return false;
        }
        done += (size_t)moved;
    }
    return true;
}

/* Permission is checked before the address is. */
bool im_confinement_may_read(pid_t pid)
{
    return im_confinement_read(pid, 0, &(uint8_t){0}, 1) || errno == EFAULT;
}

double im_confinement_queued_ns(pid_t pid)
{
    char path[64];
    snprintf(path, sizeof path, "/proc/%ld/schedstat", (long)pid);
    char *text = im_probe_read("", path);
    char *second = text;
    double queued_ns = 0;
    if (text) {
        strtoull(text, &second, 10);
        queued_ns = (double)strtoull(second, NULL, 10);
    }
    free(text);
    return queued_ns;
}
#endif
