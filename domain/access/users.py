from collections.abc import Sequence

from msgspec.structs import replace

from domain.access.session import Session, Viewer
from domain.state.change import Change
from model.access import Role, User, UserEdit
from model.catalog import Owner, Tag
from model.errors import Invalid, NotFound
from model.text import EMAIL, MAX_NAME, typed_text
from model.values import Ids

_MOST_NAMES = 1_000


def ids_of_typed_names(
    change: Change, named: type[Owner | Tag], names: Sequence[str], *field: str
) -> Ids:
    if len(names) > _MOST_NAMES:
        raise Invalid(f"Give at most {_MOST_NAMES:,} names.", *field)
    return change.ids_of(
        named, [typed_text(name, MAX_NAME, *field, str(n)) for n, name in enumerate(names)]
    )


def _checked_email(email: str | None) -> str | None:
    if not email:
        return None
    email = typed_text(email, 254, "input", "email")
    if not EMAIL.fullmatch(email):
        raise Invalid("This is not an email address.", "input", "email")
    return email


def _free_name(change: Change, name: str, user_id: int | None = None) -> str:
    name = typed_text(name, MAX_NAME, "input", "name")
    for user in change.records.users:
        if user.name.casefold() == name.casefold() and user.id != user_id:
            raise Invalid("Another user has this name.", "input", "name")
    return name


def find_user(change: Change, user_id: int, field: str) -> User:
    user = change.records.users.get(user_id)
    if user is None:
        raise NotFound("There is no such user.", field)
    return user


def all_users(viewer: Viewer) -> list[User]:
    viewer.require_admin("list users")
    return list(viewer.store.mirror.records.users)


def is_privy_to(viewer: Viewer, user_id: int | None) -> bool:
    """Whether the viewer may see and manage that user's address and tokens."""
    return viewer.is_admin or viewer.user.id == user_id


async def create_user(
    session: Session, name: str, role: Role, email: str | None, owner_names: Sequence[str]
) -> User:
    async with session.change() as (change, viewer):
        viewer.require_admin("create users")
        return change.save(
            User(
                id=change.new_record_id(),
                name=_free_name(change, name),
                role=role,
                email=_checked_email(email),
                owner_ids=ids_of_typed_names(change, Owner, owner_names, "input", "ownerNames"),
            )
        )


async def update_user(session: Session, user_id: int, edit: UserEdit) -> User:
    async with session.change() as (change, viewer):
        viewer.require_admin("change users")
        user = find_user(change, user_id, "id")
        if user.provided and edit.role not in (None, user.role):
            raise Invalid("This user's groups at the provider give their role.", "input", "role")
        if edit.owner_names is not None:
            owner_ids = ids_of_typed_names(change, Owner, edit.owner_names, "input", "ownerNames")
            if user.provided and not set(user.provided.owner_ids) <= set(owner_ids):
                message = "An owner that this user's groups give is removed at the provider."
                raise Invalid(message, "input", "ownerNames")
            user = replace(user, owner_ids=owner_ids)
        user = change.save(
            replace(
                user,
                name=user.name if edit.name is None else _free_name(change, edit.name, user.id),
                role=edit.role or user.role,
                email=user.email if edit.email is None else _checked_email(edit.email),
                is_active=user.is_active if edit.is_active is None else edit.is_active,
            )
        )
        if not any(each.role is Role.ADMIN and each.is_active for each in change.records.users):
            raise Invalid("This is the last admin. Make another first.", "input")
        return user
