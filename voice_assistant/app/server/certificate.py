"""TLS, without which a browser gives no microphone to another machine's page."""

import ipaddress
import ssl
from collections.abc import Collection
from contextlib import suppress
from datetime import datetime, timedelta
from pathlib import Path

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.x509.oid import ExtendedKeyUsageOID, NameOID

from voice_assistant.app.discovery.private_files import locked, write_private
from voice_assistant.errors import BadInputError

_LIFE = timedelta(days=820)  # Apple's systems refuse more than 825.
_RENEWAL = timedelta(days=30)


def own_certificate(data_dir: Path, hosts: Collection[str], now: datetime) -> tuple[Path, Path]:
    """A self-signed certificate and its key. It is kept, as each new one must be accepted anew."""
    certificate, key = data_dir / "certificate.pem", data_dir / "certificate-key.pem"
    names = {_name(host) for host in hosts}
    with locked(certificate):
        with suppress(FileNotFoundError, ValueError, x509.ExtensionNotFound):
            tls_context(certificate, key)
            kept = x509.load_pem_x509_certificate(certificate.read_bytes())
            covered = set(
                kept.extensions.get_extension_for_class(x509.SubjectAlternativeName).value
            )
            if names <= covered and kept.not_valid_after_utc - now > _RENEWAL:
                return certificate, key
            names |= covered  # A laptop comes back to the networks that it has been on.
        _make(certificate, key, names, now)
    return certificate, key


def tls_context(certificate: Path, key: Path | None) -> ssl.SSLContext:
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    try:
        context.load_cert_chain(certificate, key, password="")
    except OSError as error:
        unusable = "they are not a PEM certificate and its unencrypted key"
        cause = unusable if isinstance(error, ssl.SSLError) else error.strerror
        raise BadInputError(f"Cannot use {certificate} and {key or 'its key'}: {cause}.") from None
    return context


def fingerprint(certificate: Path) -> str:
    first = x509.load_pem_x509_certificate(certificate.read_bytes())
    return first.fingerprint(hashes.SHA256()).hex(":").upper()


def _make(certificate: Path, key: Path, names: set[x509.GeneralName], now: datetime) -> None:
    secret = ec.generate_private_key(ec.SECP256R1())
    subject = x509.Name([x509.NameAttribute(NameOID.COMMON_NAME, "voice-assistant")])
    made = (
        x509.CertificateBuilder(subject, subject, secret.public_key(), x509.random_serial_number())
        .not_valid_before(now - timedelta(days=1))
        .not_valid_after(now + _LIFE)
        .add_extension(x509.SubjectAlternativeName(sorted(names, key=repr)), critical=False)
        .add_extension(x509.BasicConstraints(ca=False, path_length=None), critical=True)
        .add_extension(x509.ExtendedKeyUsage([ExtendedKeyUsageOID.SERVER_AUTH]), critical=False)
        .sign(secret, hashes.SHA256())
    )
    pem, plain = serialization.Encoding.PEM, serialization.NoEncryption()
    write_private(key, secret.private_bytes(pem, serialization.PrivateFormat.PKCS8, plain))
    write_private(certificate, made.public_bytes(pem))


def _name(host: str) -> x509.GeneralName:
    try:
        return x509.IPAddress(ipaddress.ip_address(host))
    except ValueError:
        return x509.DNSName(host)
