"""Installs the service by the manual, then starts it much as systemd would. For root, in a private mount namespace.

The one argument is the station.toml to run with.
"""

import ctypes
import errno
import os
import pwd
import re
import shutil
import subprocess
import sys
import sysconfig
from functools import cache
from pathlib import Path

from tests.systemd.units import ROOT, directives
from tests.test_docs import blocks

ALLOW, FAIL_WITH = 0x7FFF0000, 0x00050000  # seccomp.h
FOLDERS = {"StateDirectory": "/var/lib", "CacheDirectory": "/var/cache", "RuntimeDirectory": "/run"}
UNIT = directives()


def shell(script):
    subprocess.run(["sh", "-ec", script], cwd=ROOT, check=True, stdout=sys.stderr)


def make_new_computer():
    """Every folder that the steps write to is a scratch one, and this interpreter stands in for `pip install`."""
    assert Path("/proc/self/ns/mnt").readlink() != Path(f"/proc/{os.getppid()}/ns/mnt").readlink()
    python = Path("/run/python", Path(sys.executable).resolve().relative_to(Path(sys.base_prefix).resolve()))
    shell(f"""
        mount -t tmpfs -o mode=755 none /run
        mkdir /run/python /run/packages /run/source
        mount --bind '{sys.base_prefix}' /run/python
        mount --bind '{sysconfig.get_path("purelib")}' /run/packages
        mount --bind '{ROOT}' /run/source
        cp -a /etc /run/etc
        mount --bind /run/etc /etc
        for folder in /var/lib /var/cache /opt; do mount -t tmpfs -o mode=755 none $folder; done
        mkdir -p /opt/biostation/bin
    """)
    launcher = Path("/opt/biostation/bin/biostation")
    launcher.write_text(
        "#!/bin/sh\nexport PYTHONPATH=/run/source:/run/packages LD_LIBRARY_PATH=/run/python/lib\n"
        f"exec {python} -P -c 'from biostation.cli import main; main()' \"$@\"\n"
    )
    launcher.chmod(0o755)


@cache
def system_calls(name):
    if not name.startswith("@"):
        return {name}
    listing = subprocess.check_output(["systemd-analyze", "syscall-filter", name], text=True)
    return set().union(*map(system_calls, re.findall(r"^ +([@\w-]+)$", listing, re.MULTILINE)))


def system_call_filter():
    """A function that puts the unit's filter in force."""
    allowed = set()
    for line in UNIT["SystemCallFilter"]:
        named = set().union(*map(system_calls, line.removeprefix("~").split()))
        allowed = allowed - named if line.startswith("~") else allowed | named
    seccomp = ctypes.CDLL("libseccomp.so.2")
    seccomp.seccomp_init.restype = ctypes.c_void_p
    rules = ctypes.c_void_p(seccomp.seccomp_init(FAIL_WITH | getattr(errno, *UNIT["SystemCallErrorNumber"])))
    for name in allowed:
        seccomp.seccomp_rule_add(rules, ALLOW, seccomp.seccomp_syscall_resolve_name(name.encode()), 0)
    return lambda: seccomp.seccomp_load(rules) == 0


def start():
    user = pwd.getpwnam(*UNIT["User"])
    credential, key_file = UNIT["LoadCredential"][0].split(":")
    writable = [f"{parent}/{UNIT[key][0]}" for key, parent in FOLDERS.items()]
    shell(f"""
        install -D -m 400 -o {user.pw_name} {key_file} /run/credentials/{credential}
        mount --bind /dev/null {UNIT["InaccessiblePaths"][0]}
        install -d -m 700 -o {user.pw_name} {" ".join(writable)}
        for folder in {" ".join(writable)}; do mount --bind $folder $folder; done
    """)
    for point in {line.split()[1] for line in Path("/proc/self/mounts").read_text().splitlines()} - set(writable):
        subprocess.run(["mount", "-o", "remount,bind,ro", point], capture_output=True)
    assert not any(os.access(folder, os.W_OK) for folder in ("/", "/tmp", "/var/tmp", "/run", "/run/source", "/etc"))

    environment = dict(pair.split("=") for line in UNIT["Environment"] for pair in line.split())
    environment |= {"HOME": user.pw_dir, "PATH": os.defpath, "NOTIFY_SOCKET": os.environ["NOTIFY_SOCKET"]}
    environment |= {"CREDENTIALS_DIRECTORY": "/run/credentials", "RUNTIME_DIRECTORY": writable[-1]}
    command, filter_calls = [*UNIT["ExecStart"][0].split(), "--json"], system_call_filter()
    os.chdir("/")
    os.umask(int(*UNIT["UMask"], 8))
    os.initgroups(user.pw_name, user.pw_gid)
    os.setgid(user.pw_gid)
    os.setuid(user.pw_uid)
    assert filter_calls()
    assert ctypes.CDLL(None).adjtimex(ctypes.create_string_buffer(512)) != -1, "the clock cannot be asked about"
    assert ctypes.CDLL(None).setpriority(os.PRIO_PROCESS, 0, 19) == -1, "the filter lets everything through"
    os.execve(command[0], command, environment)


if __name__ == "__main__":
    make_new_computer()
    shell(blocks("docs/service.md", "sh")[1])
    shutil.copyfile(sys.argv[1], "/var/lib/biostation/station.toml")
    start()
