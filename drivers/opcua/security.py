"""Gives a client its certificates and its user. The files are read at each connection, so they can be renewed."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

from asyncua import ua
from asyncua.client.client import Client
from asyncua.crypto import security_policies
from cryptography import x509
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric.rsa import RSAPrivateKey

from coolward.drivers.common.reasons import reason
from coolward.drivers.opcua.config import OpcUaDevice
from coolward.plugins import DeviceError

T = TypeVar("T")

_POLICIES: dict[str, Any] = {
    "Basic256Sha256": security_policies.SecurityPolicyBasic256Sha256,
    "Aes128_Sha256_RsaOaep": security_policies.SecurityPolicyAes128Sha256RsaOaep,
    "Aes256_Sha256_RsaPss": security_policies.SecurityPolicyAes256Sha256RsaPss,
}
_PEM = b"-----BEGIN"


def secure(client: Client, device: OpcUaDevice) -> tuple[str | None, str | None]:
    """Returns the user and the password."""
    if not (device.server_certificate and device.certificate and device.private_key):
        return None, None
    pinned = _load(device.server_certificate, _certificate, "a certificate in PEM or DER")
    own = _load(device.certificate, _certificate, "a certificate in PEM or DER")
    key = _load(device.private_key, _private_key, "an RSA key in PEM or DER, with no password")
    if key.public_key() != own.public_key():
        raise DeviceError(f"{device.private_key} is not the key of {device.certificate}")
    client.application_uri = _load(device.certificate, _application_uri, "a certificate with an application's URI")
    client.security_policy = _POLICIES[device.security](pinned, own, key, ua.MessageSecurityMode.SignAndEncrypt)
    client.uaclient.set_security(client.security_policy)
    if device.credentials:
        return _load(device.credentials, _credentials, "one line, user:password, in UTF-8")
    return None, None


async def mismatch(device: OpcUaDevice) -> str | None:
    """Why a server that is up will not take this security, from what it tells anyone who asks."""
    endpoints = await Client(device.url, device.timeout_s).connect_and_get_server_endpoints()
    shown = {
        str(endpoint.SecurityPolicyUri).rpartition("#")[2].replace("None", "none"): endpoint.ServerCertificate or b""
        for endpoint in endpoints
        if endpoint.SecurityMode.name != "Sign"
    }
    if device.security not in shown:
        return (
            f"it does not offer `security: {device.security}`; it offers {', '.join(sorted(shown)) or 'only signing'}"
        )
    if device.server_certificate:
        pinned = _certificate(device.server_certificate.read_bytes()).public_bytes(serialization.Encoding.DER)
        if not shown[device.security].startswith(pinned):  # its issuers may follow it
            return f"its certificate is not the one in {device.server_certificate}; if it was renewed, copy the new one"
    return None


def _load(path: Path, parse: Callable[[bytes], T], expected: str) -> T:
    try:
        return parse(path.read_bytes())
    except OSError as error:
        raise DeviceError(f"cannot read {path}: {reason(error)}") from error
    except (ValueError, TypeError, x509.ExtensionNotFound):
        raise DeviceError(f"{path} should be {expected}") from None  # the cause could quote a secret


def _certificate(data: bytes) -> x509.Certificate:
    return x509.load_pem_x509_certificate(data) if _PEM in data else x509.load_der_x509_certificate(data)


def _application_uri(data: bytes) -> str:
    names = _certificate(data).extensions.get_extension_for_class(x509.SubjectAlternativeName).value
    uri, *_ = names.get_values_for_type(x509.UniformResourceIdentifier)
    return uri


def _private_key(data: bytes) -> RSAPrivateKey:
    load = serialization.load_pem_private_key if _PEM in data else serialization.load_der_private_key
    # The key is the site's own, and validating it would stall the loop for 50 ms or more at each attempt to connect.
    key = load(data, None, unsafe_skip_rsa_key_validation=True)
    if not isinstance(key, RSAPrivateKey):
        raise TypeError
    return key


def _credentials(data: bytes) -> tuple[str, str]:
    [line] = filter(str.strip, data.decode("utf-8-sig").splitlines())
    user, password = line.split(":", 1)
    return user.strip(), password
