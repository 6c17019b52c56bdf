"""Windows' own way to end a family of processes. It also ends them if this process is killed."""

import ctypes
import sys
from contextlib import suppress
from ctypes import wintypes

import psutil

assert sys.platform == "win32"

# JOBOBJECT_EXTENDED_LIMIT_INFORMATION, on a 64-bit system, as 32-bit words.
EXTENDED_LIMITS, LIMITS_WORDS, FLAGS_WORD = 9, 36, 4
KILL_ON_JOB_CLOSE = 0x2000
MAY_SET_QUOTA_AND_TERMINATE = 0x0101

_kernel = ctypes.WinDLL("kernel32")
_kernel.CreateJobObjectW.restype = _kernel.OpenProcess.restype = wintypes.HANDLE
_jobs: dict[int, wintypes.HANDLE] = {}


def watch(pid: int) -> None:
    _jobs[pid] = job = wintypes.HANDLE(_kernel.CreateJobObjectW(None, None))
    limits = (wintypes.DWORD * LIMITS_WORDS)()
    limits[FLAGS_WORD] = KILL_ON_JOB_CLOSE
    _kernel.SetInformationJobObject(job, EXTENDED_LIMITS, limits, ctypes.sizeof(limits))
    process = wintypes.HANDLE(_kernel.OpenProcess(MAY_SET_QUOTA_AND_TERMINATE, False, pid))
    _kernel.AssignProcessToJobObject(job, process)
    _kernel.CloseHandle(process)
    with suppress(psutil.Error):  # its exit is noticed elsewhere
        psutil.Process(pid).resume()


def kill_and_forget(pid: int) -> None:
    if job := _jobs.pop(pid, None):
        _kernel.TerminateJobObject(job, 1)
        _kernel.CloseHandle(job)
