"""System calls that Python has no function for, made through ctypes."""

import ctypes
import functools
import os
import sys
from typing import Any

# By name: the number on x86-64, and on AArch64 where it exists there.
_TABLE = """
access:21 alarm:37 brk:12:214 capget:125:90 capset:126:91 chdir:80:49 clock_getres:229:114
clock_gettime:228:113 clock_nanosleep:230:115 clone:56:220 close:3:57 creat:85 dup:32:23 dup2:33
dup3:292:24 epoll_create1:291:20 epoll_ctl:233:21 epoll_pwait:281:22 epoll_wait:232 exit:60:93
exit_group:231:94 faccessat:269:48 faccessat2:439:439 fadvise64:221:223 fchdir:81:50 fcntl:72:25
fdatasync:75:83 flock:73:32 fstat:5:80 fstatfs:138:44 fsync:74:82 ftruncate:77:46 futex:202:98
getcpu:309:168 getcwd:79:17 getdents:78 getdents64:217:61 getegid:108:177 geteuid:107:175
getgid:104:176 getgroups:115:158 getitimer:36:102 getpgrp:111 getpid:39:172 getppid:110:173
getpriority:140:141 getrandom:318:278 getresgid:120:150 getresuid:118:148 getrlimit:97:163
getrusage:98:165 gettid:186:178 gettimeofday:96:169 getuid:102:174 ioctl:16:29 kill:62:129
landlock_add_rule:445:445 landlock_create_ruleset:444:444 landlock_restrict_self:446:446 lseek:8:62
lstat:6 madvise:28:233 mincore:27:232 mkdir:83 mkdirat:258:34 mmap:9:222 mprotect:10:226
mremap:25:216 msync:26:227 munmap:11:215 nanosleep:35:101 newfstatat:262:79 open:2 openat:257:56
pause:34 pipe:22 pipe2:293:59 poll:7 ppoll:271:73 prctl:157:167 pread64:17:67 prlimit64:302:261
pselect6:270:72 pwrite64:18:68 read:0:63 readlink:89 readlinkat:267:78 readv:19:65 rename:82
renameat:264:38 renameat2:316:276 restart_syscall:219:128 rmdir:84 rseq:334:293 rt_sigaction:13:134
rt_sigpending:127:136 rt_sigprocmask:14:135 rt_sigreturn:15:139 rt_sigsuspend:130:133
rt_sigtimedwait:128:137 sched_get_priority_max:146:125 sched_get_priority_min:147:126
sched_getaffinity:204:123 sched_getparam:143:121 sched_getscheduler:145:120 sched_yield:24:124
seccomp:317:277 select:23 set_robust_list:273:99 set_tid_address:218:96 setitimer:38:103
sigaltstack:131:132 stat:4 statfs:137:43 statx:332:291 sysinfo:99:179 tgkill:234:131 time:201
times:100:153 umask:95:166 uname:63:160 unlink:87 unlinkat:263:35 wait4:61:260 write:1:64
writev:20:66
"""
# The column of that table, and the kernel's name for the calling convention.
_MACHINES = {"x86_64": (0, 0xC000003E), "aarch64": (1, 0xC00000B7)}


@functools.cache
def machine() -> tuple[int, int] | None:
    return _MACHINES.get(os.uname().machine) if sys.maxsize > 2**32 else None


@functools.cache
def numbers() -> dict[str, int]:
    """This machine's system calls, by name. Empty if we do not know it."""
    known = machine()
    if not known:
        return {}
    entries = (entry.split(":") for entry in _TABLE.split())
    return {name: int(both[known[0]]) for name, *both in entries if len(both) > known[0]}


@functools.cache
def _syscall() -> Any:
    function = ctypes.CDLL(None, use_errno=True).syscall
    function.restype = ctypes.c_long
    return function


def call(name: str, *arguments: Any) -> int:
    """Raises OSError on failure. Bytes and ctypes buffers are passed by address."""
    if name not in numbers():
        raise OSError(38, f"{name} is not known on this machine")
    padded = [numbers()[name], *arguments, *[0] * (6 - len(arguments))]
    result: int = _syscall()(*[ctypes.c_long(a) if isinstance(a, int) else a for a in padded])
    if result < 0:
        code = ctypes.get_errno()
        raise OSError(code, f"{name}: {os.strerror(code)}")
    return result
