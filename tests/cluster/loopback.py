"""The network namespace that Ray must run in, and what the kernel saw happen there."""

import fcntl
import ipaddress
import socket
import struct
from pathlib import Path

# Some kernels put these into every new namespace. They are down, and lead nowhere.
IDLE_TUNNELS = {"tunl0", "sit0", "gre0", "gretap0", "erspan0", "ip_vti0", "ip6_vti0", "ip6tnl0", "ip6gre0"}
SET_INTERFACE_FLAGS, INTERFACE_UP = 0x8914, 1
LISTENING = "0A"


def require_isolation():
    if others := {name for _, name in socket.if_nameindex()} - IDLE_TUNNELS - {"lo"}:
        raise RuntimeError(f"Ray could reach out through {', '.join(sorted(others))}; run make test-cluster")


def bring_up():
    require_isolation()
    with socket.socket() as any_socket:
        fcntl.ioctl(any_socket, SET_INTERFACE_FLAGS, struct.pack("16sH22x", b"lo", INTERFACE_UP))


def attempts_to_leave():
    """The kernel counts each connection or datagram that it had no route for."""
    names, counts = (line.split() for line in Path("/proc/net/snmp").read_text().splitlines()[:2])
    return int(counts[names.index("OutNoRoutes")])


def listening_addresses():
    addresses = []
    for table in Path("/proc/net").glob("tcp*"):
        for _, local, _, state, *_ in map(str.split, table.read_text().splitlines()[1:]):
            if state == LISTENING:
                words = struct.iter_unpack(">I", bytes.fromhex(local.partition(":")[0]))
                address = ipaddress.ip_address(b"".join(struct.pack("=I", *word) for word in words))
                addresses.append(getattr(address, "ipv4_mapped", None) or address)
    return addresses
