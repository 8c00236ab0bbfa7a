"""Installs the service by the guide, then starts it much as systemd would. For root, in a private mount namespace.

The one argument is the file of answers.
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
INSTALLED = Path("/etc/systemd/system/biostation.service")


def shell(script):
    subprocess.run(["sh", "-ec", script], cwd=ROOT, check=True, stdout=sys.stderr)


def make_new_computer():
    """Every folder that the steps write to is a scratch one, and this interpreter stands in for the kit."""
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
        echo 'home = {python.parent}' > /opt/biostation/pyvenv.cfg
        ln -s {python} /opt/biostation/bin/python
    """)
    launcher = Path("/opt/biostation/bin/biostation")
    launcher.write_text(
        "#!/bin/sh\nexport PYTHONPATH=/run/source:/run/packages LD_LIBRARY_PATH=/run/python/lib\n"
        "exec /opt/biostation/bin/python -P -c 'from biostation.cli import main; main()' \"$@\"\n"
    )
    launcher.chmod(0o755)


@cache
def system_calls(name):
    if not name.startswith("@"):
        return {name}
    listing = subprocess.check_output(["systemd-analyze", "syscall-filter", name], text=True)
    return set().union(*map(system_calls, re.findall(r"^ +([@\w-]+)$", listing, re.MULTILINE)))


def system_call_filter(unit):
    """A function that puts the unit's filter in force."""
    allowed = set()
    for line in unit["SystemCallFilter"]:
        named = set().union(*map(system_calls, line.removeprefix("~").split()))
        allowed = allowed - named if line.startswith("~") else allowed | named
    seccomp = ctypes.CDLL("libseccomp.so.2")
    seccomp.seccomp_init.restype = ctypes.c_void_p
    rules = ctypes.c_void_p(seccomp.seccomp_init(FAIL_WITH | getattr(errno, *unit["SystemCallErrorNumber"])))
    for name in allowed:
        seccomp.seccomp_rule_add(rules, ALLOW, seccomp.seccomp_syscall_resolve_name(name.encode()), 0)
    return lambda: seccomp.seccomp_load(rules) == 0


def start(unit):
    user = pwd.getpwnam(*unit["User"])
    credential, key_file = unit["LoadCredential"][0].split(":")
    writable = [f"{parent}/{unit[key][0]}" for key, parent in FOLDERS.items()]
    shell(f"""
        install -D -m 400 -o {user.pw_name} {key_file} /run/credentials/{credential}
        mount --bind /dev/null {unit["InaccessiblePaths"][0].removeprefix("-")}
        install -d -m 700 -o {user.pw_name} {" ".join(writable)}
        for folder in {" ".join(writable)}; do mount --bind $folder $folder; done
    """)
    for point in {line.split()[1] for line in Path("/proc/self/mounts").read_text().splitlines()} - set(writable):
        subprocess.run(["mount", "-o", "remount,bind,ro", point], capture_output=True)
    assert not any(os.access(folder, os.W_OK) for folder in ("/", "/tmp", "/var/tmp", "/run", "/run/source", "/etc"))

    environment = dict(pair.split("=") for line in unit["Environment"] for pair in line.split())
    environment |= {"HOME": user.pw_dir, "PATH": os.defpath, "NOTIFY_SOCKET": os.environ["NOTIFY_SOCKET"]}
    environment |= {"CREDENTIALS_DIRECTORY": "/run/credentials", "RUNTIME_DIRECTORY": writable[-1]}
    command, filter_calls = [*unit["ExecStart"][0].split(), "--json"], system_call_filter(unit)
    os.chdir("/")
    os.umask(int(*unit["UMask"], 8))
    os.initgroups(user.pw_name, user.pw_gid)
    os.setgid(user.pw_gid)
    os.setuid(user.pw_uid)
    assert filter_calls()
    assert ctypes.CDLL(None).adjtimex(ctypes.create_string_buffer(512)) != -1, "the clock cannot be asked about"
    assert ctypes.CDLL(None).setpriority(os.PRIO_PROCESS, 0, 19) == -1, "the filter lets everything through"
    os.execve(command[0], command, environment)


def forget_kernels():
    """Setup has compiled them for the service, which must also be able to do so itself."""
    kernels = list(Path("/var/cache/biostation/kernels").iterdir())
    assert {kernel.owner() for kernel in kernels} == {"biostation"}
    for kernel in kernels:
        kernel.unlink()


if __name__ == "__main__":
    make_new_computer()
    shutil.copyfile(sys.argv[1], "/run/branch.toml")
    [unattended] = [block for block in blocks("docs/installer.md", "sh") if block.startswith("biostation setup --from")]
    shell(f"cd /run; unset XDG_DATA_HOME; PATH=/opt/biostation/bin:$PATH\n{unattended}biostation accounts list")
    forget_kernels()
    start(directives(INSTALLED))
