"""The link in mail to a custom address. It needs no token: the sealed link is the credential."""

from html import escape

from starlette.requests import Request
from starlette.responses import HTMLResponse, Response

from domain.notifications.recipients import unsubscribe
from domain.service import Service

_PAGE = """<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{title} · Tocsin</title>
<style>
  :root {{ color-scheme: light dark }}
  body {{ font: 1rem/1.5 system-ui, sans-serif; max-width: 32em; margin: 15vh auto; padding: 1em }}
  p {{ overflow-wrap: anywhere }}
  button {{ font: inherit; padding: .5rem 1.25rem }}
</style>
<main><h1>{title}</h1><p>{text}</p>{form}</main>
</html>
"""
_FORM = '<form method="post"><button>Unsubscribe</button></form>'
_HEADERS = {
    "Cache-Control": "no-store",
    "Referrer-Policy": "no-referrer",
    "X-Robots-Tag": "noindex",
    "Content-Security-Policy": (
        "default-src 'none'; style-src 'unsafe-inline'; form-action 'self'; frame-ancestors 'none'"
    ),
}


def _page(title: str, text: str, form: str = "", status: int = 200) -> Response:
    return HTMLResponse(_PAGE.format(title=title, text=escape(text), form=form), status, _HEADERS)


async def unsubscribe_page(request: Request) -> Response:
    service: Service = request.app.state.service
    link = service.post.vault.unseal(request.path_params["sealed"], tuple[str, int | None])
    if link is None:
        advice = "It may have been cut short. Copy the whole link, or use the one in a newer mail."
        return _page("This link is not valid", advice, status=404)
    address, entity_id = link
    subject = "everything that it follows" if entity_id is None else "the subject of that mail"
    # Mail scanners follow links, so only a POST acts (RFC 8058).
    if request.method != "POST":
        return _page("Unsubscribe", f"Stop mail to {address} about {subject}?", _FORM)
    await unsubscribe(service.store, address, entity_id)
    return _page("Unsubscribed", f"{address} has been unsubscribed from {subject}.")
