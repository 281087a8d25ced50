"""Tasks, conversations, announcements and users: Tocsin tells of them, and does not keep them."""

import re
from datetime import timedelta

from api.ingestion.openmetadata.documents import Document, Event
from api.ingestion.openmetadata.names import Name, linked, referred
from model.activity import ActivityKind as Kind
from model.activity import Remark, RuleSource
from model.text import MAX_NAME, MAX_NOTE, clean, clean_optional

_LIFE = {
    "entityCreated": (Kind.ENTITY_CREATED, "was created"),
    "entityUpdated": (Kind.ENTITY_UPDATED, "changed"),
    "entitySoftDeleted": (Kind.ENTITY_SOFT_DELETED, "was deleted"),
    "entityDeleted": (Kind.ENTITY_DELETED, "was deleted for good"),
    "entityRestored": (Kind.ENTITY_RESTORED, "was restored"),
}
# Before they became entities, tasks and announcements were threads.
_AS_ENTITY = {
    "threadCreated": "entityCreated",
    "taskCreated": "entityCreated",
    "threadUpdated": "entityUpdated",
    "taskUpdated": "entityUpdated",
}
_POSTS = {
    "postCreated": ((Kind.POST_CREATED, Kind.THREAD_UPDATED), "got a comment"),
    "postUpdated": ((Kind.POST_UPDATED,), "had a comment edited"),
}
_OF_CONVERSATIONS = _POSTS | {
    "threadCreated": ((Kind.THREAD_CREATED, Kind.POST_CREATED), "was started"),
    "threadUpdated": ((Kind.THREAD_UPDATED,), "changed"),
}
_RESOLVED, _CLOSED = (Kind.TASK_RESOLVED, "was resolved"), (Kind.TASK_CLOSED, "was closed")
_OF_TASKS = {
    "entityCreated": (Kind.TASK_CREATED, "was created"),
    "entityUpdated": (Kind.TASK_UPDATED, "changed"),
    "entityRestored": (Kind.TASK_UPDATED, "was restored"),
    "taskResolved": _RESOLVED,
    **dict.fromkeys(("taskClosed", "entitySoftDeleted", "entityDeleted"), _CLOSED),
}
_BY_STATUS = {
    **dict.fromkeys(("Approved", "Completed", "Granted"), _RESOLVED),
    **dict.fromkeys(("Cancelled", "Expired", "Failed", "Rejected", "Revoked"), _CLOSED),
    "InProgress": (Kind.TASK_UPDATED, "is in progress"),
}
_MENTION = re.compile(r"<#E::(user|team)::([^|<>]+)(?:\|[^<>]*)?>")
_AT_ONCE = timedelta(seconds=1)
TYPES = ("task", "conversation", "thread", "announcement", "user")


def about(event: Event) -> Name | None:
    entity = event.entity
    links = (linked(entity.text(key)) for key in ("about", "entityLink"))
    return next(filter(None, links), None) or referred(entity["about"])


def _on(what: str, event: Event) -> str:
    name = about(event)
    return f"{what} on {name.label}" if name else what


def _remark(
    source: RuleSource,
    kinds: tuple[Kind, ...],
    headline: str,
    text: str | None,
    assignees: tuple[Document, ...] = (),
) -> Remark:
    """Those whom a task is assigned to count as mentioned, as they do in OpenMetadata."""
    assigned = [(it.text("type"), name) for it in assignees if (name := it.name())]
    named = [*assigned, *((of, name.strip('"')) for of, name in _MENTION.findall(text or ""))]
    users, teams = (
        tuple(dict.fromkeys(clean(name, MAX_NAME) for of, name in named if of == wanted))
        for wanted in ("user", "team")
    )
    return Remark(
        source=source,
        kinds=kinds,
        headline=headline,
        text=clean_optional(_MENTION.sub(r"@\2", text or ""), MAX_NOTE),
        user_names=users,
        team_names=teams,
        assignee_name=next((name for of, name in assigned if of == "user"), None),
    )


def _said(event: Event) -> str | None:
    """Nothing for an edit or a reaction, so that nobody is mentioned again."""
    if event.type == "postCreated":
        posts = event.entity.each("replies") or event.entity.each("posts")
        return posts[-1].text("message") if posts else None
    if _AS_ENTITY.get(event.type, event.type) != "entityCreated":
        return None
    return event.entity.text("description") or event.entity.text("message")


def _of_task(event: Event) -> Remark | None:
    task, action = event.entity["task"] or event.entity, _AS_ENTITY.get(event.type, event.type)
    title = task.name("displayName") or task.name("taskId") or task.name("type")
    what, text = _on(f"Task {title}" if title else "A task", event), _said(event)
    ending = _BY_STATUS.get(event.change_of("status").text("newValue") or "")
    comment = (task.each("comments") or [Document()])[-1]
    # A comment is no change of a field. It only sets the task's time.
    written_at = comment.time("createdAt")
    if action == "entityUpdated" and written_at and abs(event.at - written_at) < _AT_ONCE:
        text = comment.text("message")
        action = (
            action
            if ending and task["resolution"].time("resolvedAt") == event.at
            else "postCreated"
        )
    if action in _POSTS:
        kinds, happened = _POSTS[action]
        return _remark(
            RuleSource.TASK, kinds, f"{what} {happened}", text, tuple(task.each("assignees"))
        )
    if action not in _OF_TASKS:
        return None
    kind, happened = ending if ending and action == "entityUpdated" else _OF_TASKS[action]
    text = text or task["resolution"].text("comment")
    return _remark(
        RuleSource.TASK, (kind,), f"{what} {happened}", text, tuple(task.each("assignees"))
    )


def _of_announcement(event: Event) -> Remark | None:
    entity, action = event.entity, _AS_ENTITY.get(event.type, event.type)
    if action not in _LIFE:
        return None
    title = entity.name("displayName") or entity.name("message") or entity.name()
    kind, happened = _LIFE[action]
    what = _on(f"Announcement {title}" if title else "An announcement", event)
    text = (entity["announcement"] or entity).text("description")
    return _remark(RuleSource.ANNOUNCEMENT, (kind,), f"{what} {happened}", text)


def remark_in(event: Event) -> Remark | None:
    """None for an action that no rule can ask for, and for a thread that OpenMetadata wrote."""
    sort = event.entity_type.lower()
    if sort == "thread":
        sort = (event.entity.text("type") or "conversation").lower()
    if sort == "task":
        return _of_task(event)
    if sort == "announcement":
        return _of_announcement(event)
    if sort == "user" and event.type in _LIFE and event.fqn:
        name, (kind, happened) = clean(event.fqn.strip('"'), MAX_NAME), _LIFE[event.type]
        return Remark(RuleSource.USER, (kind,), f"OpenMetadata user {name} {happened}", name=name)
    is_automatic = event.entity.text("generatedBy") == "system" and event.type not in _POSTS
    if sort == "conversation" and event.type in _OF_CONVERSATIONS and not is_automatic:
        kinds, happened = _OF_CONVERSATIONS[event.type]
        headline = f"{_on('A conversation', event)} {happened}"
        return _remark(RuleSource.CONVERSATION, kinds, headline, _said(event))
    return None
