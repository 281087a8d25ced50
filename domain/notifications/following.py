"""Following a whole view by mail."""

from domain.access.session import Session, Viewer
from model.alerts import AlertView
from model.errors import Invalid
from model.recipients import FollowedView, Following


def followed_views(viewer: Viewer) -> tuple[FollowedView, ...]:
    following = viewer.store.mirror.records.followings.get(viewer.user.id)
    return following.views if following else ()


async def follow_view(
    session: Session, view: AlertView, is_live: bool, digest_hour: int | None
) -> Following:
    """With neither live mail nor a digest, the view is no longer followed."""
    if digest_hour is not None and not 0 <= digest_hour <= 23:
        raise Invalid("Give an hour from 0 to 23, in UTC.", "input", "digestHour")
    async with session.change() as (change, viewer):
        views = {each.view: each for each in followed_views(viewer)}
        before = views.pop(view, None)
        if is_live or digest_hour is not None:
            if not viewer.user.email:
                raise Invalid(
                    "A view is followed by mail, and your user has no email address. "
                    "An admin can set one with `userUpdate`."
                )
            since_position = change.position
            if before and (before.is_live or not is_live):
                since_position = before.since_position
            views[view] = FollowedView(view, is_live, digest_hour, since_position)
        in_order = tuple(views[each] for each in AlertView if each in views)
        return change.save(Following(viewer.user.id, in_order))
