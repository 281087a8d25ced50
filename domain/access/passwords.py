"""Checking and setting passwords. Guesses are counted before they are checked."""

import asyncio
import unicodedata
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

from argon2 import PasswordHasher
from argon2.exceptions import VerificationError

from domain.access.session import Session, hash_secret
from domain.access.tokens import end_browser_sessions
from domain.access.visibility import Sight
from domain.state.store import Store
from model.access import User
from model.errors import Forbidden, Invalid, Throttled
from persistence import sign_in

SHORTEST, LONGEST = 12, 1_000
_PERIOD = timedelta(minutes=15)
# Wrong passwords in a period. A stranger's guesses lock a user out only at the third limit.
_FROM_ONE_ADDRESS, _FOR_ONE_NAME_FROM_ONE_ADDRESS, _FOR_ONE_NAME = 100, 10, 200

_hasher = PasswordHasher()
# Each hash takes 64 MB, so they wait their turn.
_hashing = ThreadPoolExecutor(1, "passwords")


def _encoded(password: str) -> bytes:
    return unicodedata.normalize("NFKC", password).encode(errors="replace")


def _is_right(hashed: str | None, password: str) -> bool:
    if hashed is None:
        # It takes as long, so that time does not tell which names exist.
        _hasher.hash(_encoded(password))
        return False
    try:
        return _hasher.verify(hashed, _encoded(password))
    except VerificationError:
        return False


async def is_password_of(
    store: Store, user: User | None, name: str, password: str, address: str
) -> bool:
    whose, now = f"user {user.id}" if user else f"name {name.casefold()}", store.clock()
    limits = {
        hash_secret(f"from {address}"): _FROM_ONE_ADDRESS,
        hash_secret(f"{whose} from {address}"): _FOR_ONE_NAME_FROM_ONE_ADDRESS,
        hash_secret(whose): _FOR_ONE_NAME,
    }
    for subject, limit in limits.items():
        async with store.database.loop_transaction() as transaction:
            count = await sign_in.count_try(transaction, subject, now - _PERIOD, now)
        if count > limit:
            raise Throttled("There have been too many wrong passwords. Try again in 15 minutes.")
    hashed = await sign_in.password_hash(store.database.readers, user.id if user else 0)
    loop = asyncio.get_running_loop()
    is_right = await loop.run_in_executor(_hashing, _is_right, hashed, password)
    if is_right:
        async with store.database.loop_transaction() as transaction:
            await sign_in.forgive(transaction, limits, now - _PERIOD)
    return is_right


async def have_passwords(sight: Sight, user_ids: Sequence[int]) -> list[bool]:
    found = set(await sign_in.with_passwords(sight.store.database.readers, user_ids))
    return [each in found for each in user_ids]


async def set_password(session: Session, current: str | None, new: str) -> User:
    """It signs the user's other browsers out."""
    viewer, store = session.viewer(), session.store
    user = viewer.user
    # Or they could still sign in after the provider had stopped them.
    if user.provided:
        raise Forbidden("You sign in through the identity provider, and have no password here.")
    # Or the holder of an expiring token could outlast it.
    if not viewer.token.is_of_a_browser:
        raise Forbidden("Sign in with a password or an invitation to set a password.")
    if not SHORTEST <= len(new) <= LONGEST:
        raise Invalid(f"A password has from {SHORTEST} to {LONGEST:,} characters.", "new")
    (has_one,) = await have_passwords(viewer.sight, [user.id])
    if has_one and not await is_password_of(store, user, user.name, current or "", "signed in"):
        raise Invalid("This is not the current password.", "current")
    hashed = await asyncio.get_running_loop().run_in_executor(_hashing, _hasher.hash, _encoded(new))
    async with session.change() as (change, viewer):
        sign_in.put_password(change.writes, user.id, hashed)
        end_browser_sessions(change, user.id, but=viewer.token)
    return user
