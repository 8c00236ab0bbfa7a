"""How long each certificate has left."""

from collections.abc import Iterator
from datetime import timedelta
from pathlib import Path

from cryptography import x509

from biostation.calibration.diagnosis.finding import Check, Finding
from biostation.core.clock import wall_time
from biostation.core.config import Config
from biostation.core.errors import InputError
from biostation.core.files.content import read_text

RENEW_STATION = "Run `biostation setup request-certificate`, then `biostation setup import-certificate FILE`."
RENEW_AUTHORITY = "Get the new authority's file from the bank, and put it in place of this one."
RENEW_HTTP = "Put a new certificate and key in the files that [http] names, then run `systemctl restart biostation`."


def certificate_findings(config: Config, folder: Path) -> Iterator[Finding]:
    for subject, path, remedy, pick in (
        ("mqtt", config.mqtt.certificate_file, RENEW_STATION, min),  # a chain lasts as long as its shortest link
        ("mqtt authority", config.mqtt.ca_file, RENEW_AUTHORITY, max),  # the old one stays beside its successor
        ("http", config.http.certificate_file, RENEW_HTTP, min),
        ("http authority", config.http.ca_file, RENEW_AUTHORITY, max),
    ):
        if path:
            try:
                certificate = pick(_read(folder / path.expanduser()), key=lambda each: each.not_valid_after_utc)
            except InputError as error:
                yield Finding(subject=subject, check=Check.CERTIFICATE, measured="unreadable").fails(
                    error.cause, remedy
                )
            else:
                yield expiry(subject, certificate, config.checks.certificate_days, remedy)


def expiry(subject: str, certificate: x509.Certificate, warning_days: float, remedy: str) -> Finding:
    now, begins, ends = wall_time(), certificate.not_valid_before_utc, certificate.not_valid_after_utc
    days, which = (ends - now) / timedelta(days=1), f"The {subject} certificate"
    return (
        Finding(
            subject=subject,
            check=Check.CERTIFICATE,
            measured=f"until {ends:%Y-%m-%d}",
            tolerance=f"{warning_days:g} days more",
        )
        .fails(f"{which} expired on {ends:%Y-%m-%d}", remedy, when=days <= 0)
        .fails(
            f"{which} is valid only from {begins:%Y-%m-%d}", "Check the clock with `timedatectl`.", when=now < begins
        )
        .warns(f"{which} expires in {days:.0f} days, on {ends:%Y-%m-%d}", remedy, when=days < warning_days)
    )


def _read(path: Path) -> list[x509.Certificate]:
    try:
        return x509.load_pem_x509_certificates(read_text(path, most_megabytes=1).encode())
    except ValueError:
        raise InputError(f"{path} holds no PEM certificate", "Replace it.") from None
