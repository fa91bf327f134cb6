"""One HTTP request for the rest of a file, and what went wrong with it in words."""

import re
import ssl
from collections.abc import Iterator
from http import HTTPStatus
from http.client import HTTPException, IncompleteRead, InvalidURL
from urllib.error import HTTPError, URLError
from urllib.request import Request, urlopen

import truststore

CHUNK = 2**16
WEB_PAGE = re.compile(rb"(\xef\xbb\xbf)?\s*<[!?A-Za-z][\s -~]{4}")  # by content, since servers mislabel files


class Failure(Exception):
    """Its text is the reason."""


class Interruption(Failure):
    """A failure that may pass, so that another try is worth while."""


class OpenEnded(Interruption):
    """The server stated no length, so the end of the file and a dropped connection look alike."""


def chunks(url: str, start: int, timeout: float) -> Iterator[tuple[int, bytes]]:
    """Each chunk's position in the file, and its bytes. A server that ignores `start` begins at 0."""
    # The system's own certificates. Python from python.org has none on macOS.
    context = truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    try:
        request = Request(url, headers={"Range": f"bytes={start}-"} if start else {})
        with urlopen(request, timeout=timeout, context=context) as response:
            position = start if response.status == HTTPStatus.PARTIAL_CONTENT else 0
            while chunk := response.read1(CHUNK):
                if position == 0 and WEB_PAGE.match(chunk):
                    raise Failure("a web page came in its place, perhaps one to sign in to the network")
                yield position, chunk
                position += len(chunk)
            if getattr(response, "length", 0):
                raise IncompleteRead(b"")
            if "Content-Length" not in response.headers:
                raise OpenEnded("it was cut short")
    except HTTPError as error:
        if start and error.code == HTTPStatus.REQUESTED_RANGE_NOT_SATISFIABLE:
            return  # nothing comes after `start`
        busy = error.code >= 500 or error.code in (HTTPStatus.REQUEST_TIMEOUT, HTTPStatus.TOO_MANY_REQUESTS)
        raise (Interruption if busy else Failure)(f"the server answered {error.code}") from error
    except (OSError, HTTPException, ValueError) as error:
        raise _failure(error.reason if isinstance(error, URLError) else error, timeout) from error


def _failure(cause: object, timeout: float) -> Failure:
    reason = getattr(cause, "strerror", None) or str(cause)
    match cause:
        case ssl.SSLCertVerificationError():
            return Failure(f"this machine does not trust its certificate ({cause.verify_message})")
        case ValueError() | InvalidURL() | FileNotFoundError() | str():  # a wrong address
            return Failure(reason)
        case TimeoutError():
            return Interruption(f"nothing came for {timeout:g} seconds")
        case HTTPException():
            return Interruption("it was cut short")
    return Interruption(reason)
