"""Gives this process, and all that it starts, a network that has only loopback."""

import ctypes
import fcntl
import os
import socket
import struct
from pathlib import Path

CLONE_NEWUSER, CLONE_NEWNET = 0x10000000, 0x40000000
SIOCSIFFLAGS, SIOCSIFADDR, IFF_UP = 0x8914, 0x8916, 1


def isolate_network() -> None:
    """Call it before starting a thread. It raises OSError if the system does not allow it."""
    user, group = os.geteuid(), os.getegid()
    libc = ctypes.CDLL(None, use_errno=True)
    if libc.unshare(CLONE_NEWNET) != 0:
        if libc.unshare(CLONE_NEWUSER | CLONE_NEWNET) != 0:
            raise OSError(ctypes.get_errno(), "cannot make a network namespace")
        Path("/proc/self/setgroups").write_text("deny")
        Path("/proc/self/uid_map").write_text(f"0 {user} 1")
        Path("/proc/self/gid_map").write_text(f"0 {group} 1")
    with socket.socket() as control:
        fcntl.ioctl(control, SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", IFF_UP))


def add_address(address: str) -> None:
    """Gives the namespace's loopback one more IPv4 address, which may be a public one."""
    place = struct.pack("H2x4s16x", socket.AF_INET, socket.inet_aton(address))
    with socket.socket() as control:
        fcntl.ioctl(control, SIOCSIFADDR, struct.pack("16s", b"lo:1") + place)
