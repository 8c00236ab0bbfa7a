import shutil

import pytest

from biostation.edge.sessions.signing import Signer
from biostation.edge.verifier.home import Home

HOME = "var/lib/biostation"
ANSWERS = '[setup]\nrequest_certificate = true\n[http]\nlanguage = "de"\n'
DEVICES = '[devices.voice]\ndriver = "microphone"\n[devices.face]\ndriver = "colour-camera"\n'


def identity_of(home):
    opened = Home.open(home)
    with opened.vault as vault:
        assert vault.live and opened.config.http.language == "de"
        return {opened.config.name, opened.config.devices["voice"].label, Signer(vault).key_id}


def test_two_clones_of_one_image_share_no_secret_or_identity(setup, computer, root, answers, files_in, tmp_path):
    computer.sound_card("Desk Mic")
    assert setup("--image", "--root", root, "--from", answers(ANSWERS + DEVICES)).status == 0
    image = files_in(root)
    assert [name for name in image if not name.startswith("etc/") or "key" in name] == [f"{HOME}/first-boot.toml"]
    assert b"Desk Mic" not in b"".join(image.values())
    clones = []
    for name in ("one", "other"):
        clone = shutil.copytree(root, tmp_path / name, symlinks=True)
        booted = setup("first-boot", "--root", clone).json
        assert (booted["password"], booted["recovery_key"]) == (None, None)
        assert any("No colour-camera" in line for line in booted["left_to_do"])
        assert setup("first-boot", "--root", clone).status == 2
        shown = setup("--root", clone).json
        made = {name: content for name, content in files_in(clone).items() if content and name not in image}
        assert {"etc/biostation/vault.key", f"{HOME}/tls/request.key"} <= made.keys()
        own = {content for name, content in made.items() if not name.endswith(".lock")}
        clones.append(own | identity_of(clone / HOME) | {shown["password"], shown["recovery_key"]})
    assert not clones[0] & clones[1]


def test_no_command_makes_a_vault_on_the_image(setup, cli, root):
    setup("--image", "--root", root)
    assert "not set up yet" in cli("clients", "list", "--home", root / HOME).err


def test_a_used_disk_is_no_image(setup, root):
    setup("--root", root)
    assert "holds a station" in setup("--image", "--root", root).json["cause"]
    shutil.rmtree(root / HOME)
    assert "vault.key" in setup("--image", "--root", root).json["cause"]


@pytest.mark.parametrize(
    "text",
    [
        'name = "desk-1"',
        '[setup]\noperator = "anna"',
        '[http]\ncertificate_file = "a"\nkey_file = "b"',
        '[devices.pen]\ndriver = "neo-pen"\nat = "C0:00:00:00:00:01"',
        '[devices.voice]\ndriver = "microphone"\nlabel = "one"',
    ],
)
def test_what_belongs_to_one_station_is_kept_off_the_image(setup, root, answers, text):
    assert "must not share" in setup("--image", "--root", root, "--from", answers(text)).json["cause"]
    assert not root.exists()


def test_the_systems_own_secrets_are_pointed_out(setup, root):
    (root / "etc/ssh").mkdir(parents=True)
    (root / "etc/ssh/ssh_host_ed25519_key").write_text("made up")
    (root / "etc/machine-id").touch()
    left = " ".join(setup("--image", "--root", root).json["left_to_do"])
    assert "ssh_host_ed25519_key" in left and "machine-id" not in left
