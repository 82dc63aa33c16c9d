"""What gRPC does not tell about certificates: when they are valid, and who issued them. Only TLS imports this."""

import contextlib
import datetime
import functools

from cryptography import x509
from cryptography.exceptions import InvalidSignature

_WARNING_DAYS = 14


def expiry(chain: bytes) -> datetime.datetime:
    return min(certificate.not_valid_after_utc for certificate in x509.load_pem_x509_certificates(chain))


def validity_warning(chain: bytes) -> str | None:
    now, end = datetime.datetime.now(datetime.UTC), expiry(chain)
    if end < now + datetime.timedelta(_WARNING_DAYS):
        return f"{'expired' if end < now else 'expires'} on {end:%Y-%m-%d at %H:%M} UTC"
    start = max(certificate.not_valid_before_utc for certificate in x509.load_pem_x509_certificates(chain))
    return f"is not valid before {start:%Y-%m-%d at %H:%M} UTC" if now < start else None


@functools.lru_cache(1024)
def descends_from(chain: bytes, authorities: bytes) -> bool:
    """Whether one of the authorities signed the chain's first certificate, directly or through the others."""
    holder, *others = x509.load_pem_x509_certificates(chain)
    trusted, reached = x509.load_pem_x509_certificates(authorities), [holder]
    for certificate in reached:
        if certificate in trusted:
            return True
        reached += [each for each in {*trusted, *others} - {*reached} if _has_signed(each, certificate)]
    return False


def _has_signed(issuer: x509.Certificate, certificate: x509.Certificate) -> bool:
    with contextlib.suppress(InvalidSignature, TypeError, ValueError):
        certificate.verify_directly_issued_by(issuer)
        return True
    return False
