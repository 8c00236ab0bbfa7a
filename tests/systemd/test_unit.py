import re
import shutil
import subprocess
import sys

import pytest

from biostation.drivers.palmsecure.requests import PRODUCT, VENDOR
from biostation.edge.vault.key_file import CREDENTIAL_NAME
from tests.systemd.units import UNIT, directives

needs_systemd = pytest.mark.skipif(not shutil.which("systemd-analyze"), reason="systemd is not installed")


def analyse(*arguments):
    return subprocess.run(["systemd-analyze", *arguments], capture_output=True, text=True)


@needs_systemd
@pytest.mark.parametrize("name", ["biostation.service", "biostation-first-boot.service"])
def test_systemd_finds_nothing_wrong_with_the_unit(tmp_path, name):
    copy = tmp_path / name
    copy.write_text(UNIT.with_name(name).read_text().replace("/opt/biostation/bin/biostation", sys.executable))
    verdict = analyse("verify", "--recursive-errors=no", copy)
    assert (verdict.returncode, verdict.stdout + verdict.stderr) == (0, "")


@needs_systemd
def test_its_exposure_is_2_5_or_lower():
    verdict = analyse("security", "--offline=true", "--threshold=25", UNIT)
    assert verdict.returncode == 0, verdict.stdout


def test_it_shuts_out_no_device_network_or_compiler():
    unit = directives()
    assert not unit.keys() & {
        *("PrivateDevices", "PrivateUsers", "DeviceAllow", "DevicePolicy", "ProtectClock", "ProcSubset"),
        *("PrivateNetwork", "IPAddressDeny", "MemoryDenyWriteExecute"),
    }
    assert set(unit["RestrictAddressFamilies"][0].split()) >= {"AF_UNIX", "AF_INET", "AF_INET6", "AF_NETLINK"}
    groups = re.findall(rf"^m {unit['User'][0]} (\w+)$", UNIT.with_suffix(".sysusers").read_text(), re.MULTILINE)
    assert set(groups) == {"dialout", "video", "audio", "plugdev", "bluetooth"}


def test_the_credential_has_the_name_that_the_vault_looks_for():
    assert directives()["LoadCredential"][0].startswith(f"{CREDENTIAL_NAME}:")


def test_the_udev_rules_are_well_formed_and_name_the_drivers_device():
    text = UNIT.with_name("70-biostation.rules").read_text()
    rules = [line for line in text.splitlines() if line and not line.startswith("#")]
    assert all(
        re.fullmatch(r'[A-Z]+(\{[\w/]+\})?(==|!=|=)"[^"]+"', term) for rule in rules for term in rule.split(", ")
    )
    assert any(f'=="{VENDOR:04x}", ATTR{{idProduct}}=="{PRODUCT:04x}", GROUP="plugdev"' in rule for rule in rules)
    assert any("ttyACM*" in rule and 'ENV{ID_MM_PORT_IGNORE}="1"' in rule for rule in rules)
