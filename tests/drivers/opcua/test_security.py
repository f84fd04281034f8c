import re
import subprocess

import pytest

from coolward.drivers.opcua.config import OpcUaPoint
from coolward.plugins import DeviceError
from support.shared import ROOT

PASSWORD = "p:ss wörd#1"
USERS = {"cool": PASSWORD}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Holds a certificate made by the manual's own command."""
    folder = tmp_path_factory.mktemp("keys")
    [command] = re.findall(r"```sh\n(openssl req .*?)```", (ROOT / "docs/reference/drivers.md").read_text(), re.DOTALL)
    subprocess.run(["sh", "-c", command], cwd=folder, check=True, capture_output=True)
    (folder / "user").write_text(f"cool:{PASSWORD}\r\n", encoding="utf-8-sig")
    (folder / "wrong-user").write_text("cool:not-it\n")
    (folder / "bare-password").write_text("not-it\n")
    return folder


def secured(peer, folder, **changes):
    files = {"certificate": "coolward.pem", "private_key": "coolward.key", "credentials": "user"}
    files = {key: folder / name for key, name in {**files, "server_certificate": peer.certificate, **changes}.items()}
    return peer.device(security="Basic256Sha256", **files)


@pytest.mark.parametrize("policy", ["Basic256Sha256", "Aes128_Sha256_RsaOaep", "Aes256_Sha256_RsaPss"])
async def test_each_policy_reads_and_writes_as_the_user(peer, folder, connect, uri, policy):
    peer.start(secure=True, users=USERS)
    peer.call("add", uri, {"setpoint": {"value": 18}})
    point = {"node": f"nsu={uri};s=setpoint"}
    link = connect(secured(peer, folder) | {"security": policy}, point)
    assert await link.write(OpcUaPoint(**point), 20) == 20
    assert (await link.read()).raw == [20]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"server_certificate": "coolward.pem"}, "its certificate is not the one in"),
        ({"credentials": "wrong-user"}, "check the user and password"),
        ({"credentials": "bare-password"}, "should be one line, user:password"),
        ({"credentials": "absent"}, "cannot read .*absent: no such file"),
        ({"certificate": "user"}, "should be a certificate"),
        ({"private_key": "coolward.pem"}, "should be an RSA key"),
    ],
)
async def test_an_untrusted_server_or_a_bad_file_is_named(peer, folder, connect, change, message):
    peer.start(secure=True, users=USERS)
    with pytest.raises(DeviceError, match=message) as caught:
        await connect(secured(peer, folder, **change), {"node": "i=2259"}).read()
    assert "not-it" not in str(caught.value)
    assert peer.call("sessions") == []


async def test_a_server_that_insists_on_encryption_says_which(peer, connect):
    peer.start(secure=True, users=USERS)
    with pytest.raises(DeviceError, match=r"it offers .*Basic256Sha256"):
        await connect(peer.device(), {"node": "i=2259"}).read()


async def test_a_server_that_does_not_trust_coolward_says_so(peer, folder, connect):
    peer.start(secure=True, users=USERS, trusting=False)
    with pytest.raises(DeviceError, match="those that the server trusts"):
        await connect(secured(peer, folder), {"node": "i=2259"}).read()
